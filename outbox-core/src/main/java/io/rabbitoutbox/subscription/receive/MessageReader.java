package io.rabbitoutbox.subscription.receive;

import io.rabbitoutbox.Body;
import io.rabbitoutbox.CloudEvent;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds a message's id, ordering key and handler. The extractors are the user's code and see any bytes, so they may throw. */
public final class MessageReader {
    private static final String NO_ID =
            "The message has no id that is text. Have its sender set message_id, which in Spring"
                    + " AMQP is the converter's setCreateMessageIds(true), or read an id from it with idFrom. MQTT has no message"
                    + " id, so put one in the payload or in a user property of MQTT 5, which idFrom finds among the headers.";

    private final @Nullable Function<Message, @Nullable String> idExtractor;
    private final @Nullable Function<Message, @Nullable String> keyExtractor;
    private final Routes routes;
    private final RouteChoice choice;
    private final int maxPayloadBytes;

    /** Without an extractor, the id is the message's own or else its CloudEvent's, and there is no order. */
    public MessageReader(
            @Nullable Function<Message, @Nullable String> idExtractor,
            @Nullable Function<Message, @Nullable String> keyExtractor,
            Routes routes,
            int maxPayloadBytes) {
        this.idExtractor = idExtractor;
        this.keyExtractor = keyExtractor;
        this.routes = routes;
        this.choice = new RouteChoice(routes);
        this.maxPayloadBytes = maxPayloadBytes;
    }

    public Routes routes() {
        return routes;
    }

    /** Ids that are not text all decode to the same replacement characters, and must not pass for duplicates. */
    public static boolean isUsableId(@Nullable String id) {
        return id != null && !id.isEmpty() && !Text.isDamaged(id);
    }

    public boolean isOrdered() {
        return keyExtractor != null;
    }

    /** The message with its id and key, each null if it cannot be found. */
    public Received identify(Message message) {
        return identify(message, new ArrayList<>());
    }

    public ReceivedMessage read(Message delivered, ReceivedMessage.Origin origin) {
        Message message = choice.beforeMove(delivered);
        List<Unprocessable> defects = new ArrayList<>(0);
        Received content = identify(message, defects);
        Route route = null;
        try {
            route = choice.choose(message, hasOwnId(message), maxPayloadBytes);
        } catch (Unprocessable e) {
            defects.add(e);
        }
        return new ReceivedMessage(content, origin, route, defects.isEmpty() ? null : defects.get(0), maxPayloadBytes);
    }

    private boolean hasOwnId(Message message) {
        return idExtractor != null || isUsableId(message.id());
    }

    private @Nullable String idOf(Message message) {
        if (hasOwnId(message)) {
            return idExtractor == null ? message.id() : idExtractor.apply(message);
        }
        try {
            CloudEvent event = CloudEvent.of(Body.of(message, maxPayloadBytes));
            return event == null ? null : event.identity();
        } catch (IOException e) {
            throw Unprocessable.forGood(ParkCause.NO_ID, "It has no message_id, and its CloudEvent cannot be read", e);
        }
    }

    private Received identify(Message message, List<Unprocessable> defects) {
        String key = null;
        String id = null;
        try {
            key = keyExtractor == null ? null : keyExtractor.apply(message);
        } catch (Throwable e) {
            // Without a key nothing holds its followers back, so a retry would handle it out of order.
            defects.add(Unprocessable.forGood(ParkCause.UNDECODABLE, "The key extractor failed", ofMessage(e)));
        }
        try {
            id = idOf(message);
            if (!isUsableId(id)) {
                id = null;
                defects.add(Unprocessable.forGood(ParkCause.NO_ID, NO_ID, null));
            }
        } catch (Unprocessable e) {
            defects.add(e);
        } catch (Throwable e) {
            defects.add(Unprocessable.forNow(ParkCause.NO_ID, "The id extractor failed", ofMessage(e)));
        }
        return new Received(message, id, key == null || key.isEmpty() ? null : key);
    }

    /** Kotlin throws checked exceptions undeclared. Only a lack of memory says nothing about the message. */
    private static Throwable ofMessage(Throwable failure) {
        if (failure instanceof OutOfMemoryError full) {
            throw full;
        }
        return failure;
    }
}
