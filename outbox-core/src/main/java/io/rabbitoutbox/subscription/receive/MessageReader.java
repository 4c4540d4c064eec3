package io.rabbitoutbox.subscription.receive;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.Received;
import io.rabbitoutbox.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds a message's id, ordering key and handler. The extractors are the user's code and see any bytes, so they may throw.
 *
 * @param keyExtractor null unless the subscription is ordered
 */
public record MessageReader(
        Function<Message, @Nullable String> idExtractor,
        @Nullable Function<Message, @Nullable String> keyExtractor,
        Routes routes) {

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

    public ReceivedMessage read(Message message, ReceivedMessage.Origin origin) {
        List<Unprocessable> defects = new ArrayList<>(0);
        Received content = identify(message, defects);
        Route route = routes.find(message);
        if (route == null) {
            defects.add(Unprocessable.forNow(ParkCause.NO_HANDLER, "No handler matches its routing key or type", null));
        }
        return new ReceivedMessage(content, origin, route, defects.isEmpty() ? null : defects.get(0));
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
            id = idExtractor.apply(message);
            if (!isUsableId(id)) {
                id = null;
                defects.add(Unprocessable.forGood(
                        ParkCause.NO_ID, "The message has no id that is text. Set message_id, or use idFrom.", null));
            }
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
