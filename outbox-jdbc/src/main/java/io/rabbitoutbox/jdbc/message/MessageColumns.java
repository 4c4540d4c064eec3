package io.rabbitoutbox.jdbc.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.enqueue.MessageLimits;
import io.rabbitoutbox.enqueue.QueueCopy;
import io.rabbitoutbox.jdbc.sql.Columns;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A message in the columns that the outbox, hold and parking tables share. The properties column holds the other AMQP
 * properties, and the exact value of any field that its own column holds differently.
 */
public final class MessageColumns implements RelayStore.Content {
    /** The place of the payload among the values, which are in the order of message_columns in common.sql. */
    static final int PAYLOAD = 7;

    /** The headers in which an operator is shown a column that does not decode. */
    public static final String INVALID_HEADERS = "outbox-invalid-headers";

    public static final String INVALID_PROPERTIES = "outbox-invalid-properties";

    private static final int ERROR_CHARS = 4000;
    private static final int SHORT_CHARS = 255;

    /** A text property, with its name in the JSON. */
    private record Property(
            String name,
            Function<Message, @Nullable String> get,
            BiFunction<Message, @Nullable String, Message> with) {}

    private static final List<Property> TEXTS = List.of(
            new Property("type", Message::type, Message::withType),
            new Property("contentEncoding", Message::contentEncoding, Message::withContentEncoding),
            new Property("correlationId", Message::correlationId, Message::withCorrelationId),
            new Property("replyTo", Message::replyTo, Message::withReplyTo),
            new Property("appId", Message::appId, Message::withAppId),
            new Property("userId", Message::userId, Message::withUserId));

    private final String exchange;
    private final String routingKey;
    private @Nullable String id;
    private final @Nullable String key;
    private final @Nullable String contentType;
    private final @Nullable String headers;
    private final @Nullable String properties;
    private final byte @Nullable [] payload;

    public MessageColumns(Columns row) throws SQLException {
        exchange = row.text("exchange");
        routingKey = row.text("routing_key");
        id = row.optionalText("message_id");
        key = emptyToNull(row.optionalText("ordering_key"));
        contentType = emptyToNull(row.optionalText("content_type"));
        headers = row.optionalText("headers");
        properties = row.optionalText("properties");
        payload = row.row().getBytes("payload");
    }

    /** Reads a row that is or was in the outbox, with the id that the relay gives it if its writer gave none. */
    public static MessageColumns ofOutboxRow(Columns row) throws SQLException {
        MessageColumns content = new MessageColumns(row);
        Optional.ofNullable(row.optionalText("id_seed")).ifPresent(content::deriveId);
        return content;
    }

    /** The text of an error as its column holds it. */
    public static @Nullable String errorColumn(@Nullable String error) {
        return error == null ? null : Text.storable(error, ERROR_CHARS);
    }

    /** The values of an outbox row. One that waits in a rung is outside its key's order, and only carries the key. */
    public static List<@Nullable Object> values(Outgoing outgoing) {
        Message message = outgoing.message();
        Duration rung = outgoing.rung();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        if (rung != null) {
            json.put("rungMillis", rung.toMillis());
        }
        return values(new Received(message, message.id(), rung == null ? message.orderingKey() : null), json);
    }

    public static List<@Nullable Object> values(Received received, boolean captured) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        Message message = received.message();
        // Operators search by key also where no order is kept.
        String key = received.key() != null ? received.key() : message.orderingKey();
        return values(new Received(message, received.id(), key), captured ? json.put("captured", true) : json);
    }

    public static @Nullable String keyColumn(@Nullable String value) {
        return value == null ? null : Text.key(value);
    }

    private static List<@Nullable Object> values(Received received, ObjectNode json) {
        Message message = received.message();
        String contentType = message.contentType();
        List<@Nullable Object> values = new ArrayList<>(12);
        values.add(column(json, "exchange", message.exchange(), Text.storable(message.exchange(), SHORT_CHARS)));
        values.add(column(json, "routingKey", message.routingKey(), Text.storable(message.routingKey(), SHORT_CHARS)));
        values.add(column(json, "id", message.id(), keyColumn(received.id())));
        values.add(column(json, "orderingKey", message.orderingKey(), keyColumn(received.key())));
        values.add(column(
                json,
                "contentType",
                contentType,
                contentType == null ? null : emptyToNull(Text.storable(contentType, SHORT_CHARS))));
        values.add(HeaderJson.encode(message.headers()));
        for (Property property : TEXTS) {
            column(json, property.name, property.get.apply(message), null);
        }
        Optional.ofNullable(message.timestamp()).ifPresent(time -> json.put("timestamp", time.getEpochSecond()));
        Optional.ofNullable(message.priority()).ifPresent(priority -> json.put("priority", priority));
        Optional.ofNullable(message.timeToLive()).ifPresent(time -> json.put("timeToLiveMillis", time.toMillis()));
        if (!message.persistent()) {
            json.put("persistent", false);
        }
        values.add(json.isEmpty() ? null : HeaderJson.write(json));
        values.add(message.payload());
        return values;
    }

    private static @Nullable String column(
            ObjectNode json, String name, @Nullable String exact, @Nullable String stored) {
        if (!Objects.equals(exact, stored)) {
            json.put(name, exact);
        }
        return stored;
    }

    private static @Nullable String emptyToNull(@Nullable String text) {
        return text == null || text.isEmpty() ? null : text;
    }

    /** Gives the message an id that depends only on its row. The payload tells the rows of different outboxes apart. */
    private void deriveId(String seed) {
        if (payload != null) {
            id = UUID.nameUUIDFromBytes(
                            Text.digest(seed.getBytes(UTF_8), payload).getBytes(UTF_8))
                    .toString();
        }
    }

    /** False if the query left the large columns out. */
    public boolean isWhole() {
        return payload != null;
    }

    public @Nullable String id() {
        return id;
    }

    public @Nullable String key() {
        return key;
    }

    @Override
    public Outgoing decode(int maxPayloadBytes) {
        HeaderJson.checkSize("properties", properties);
        JsonNode json = HeaderJson.parse("properties", properties);
        Message message;
        if (json.path("captured").asBoolean()) {
            // The broker has taken it once, so our stricter limits do not apply. It is now sent under the relay's
            // login, and the broker rejects any other user id.
            message = message(json, HeaderJson.decode(headers)).withUserId(null);
        } else {
            // Any program may have written the row.
            HeaderJson.checkSize("headers", headers);
            message = message(json, HeaderJson.decode(headers));
            MessageLimits.check(message, maxPayloadBytes);
        }
        return new Outgoing(message, rung(json));
    }

    public @Nullable Duration rung() {
        return rung(HeaderJson.parse("properties", properties));
    }

    /** Whether a resend wrote the row. */
    public boolean isResent() {
        return properties != null && properties.contains("\"resent\":true");
    }

    /** The values of an outbox row that sends this kept message again, to one queue if that is given, and through no rung. */
    public List<@Nullable Object> valuesToResend(@Nullable String queue) {
        Message message = received().message();
        return resentValues(queue == null ? message : QueueCopy.of(message, queue, 0));
    }

    /** A copy for a queue has a reserved header, so it is marked as captured to pass the relay's checks. */
    public List<@Nullable Object> resentValues(Message message) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("resent", true);
        if (message.headers().containsKey(Limits.RETRY_HEADER)
                || HeaderJson.parse("properties", properties).path("captured").asBoolean()) {
            json.put("captured", true);
        }
        return values(new Received(message, id, key), json);
    }

    public Received received() {
        return new Received(message(HeaderJson.parse("properties", properties), HeaderJson.decode(headers)), id, key);
    }

    /** The message for an operator, who must be able to look at a row that does not decode. */
    public Message inspect() {
        Map<String, @Nullable Object> shown = new LinkedHashMap<>();
        try {
            HeaderJson.checkSize("headers", headers);
            shown.putAll(HeaderJson.decode(headers));
        } catch (IllegalArgumentException e) {
            shown.put(INVALID_HEADERS, headers);
        }
        try {
            HeaderJson.checkSize("properties", properties);
            return message(HeaderJson.parse("properties", properties), shown);
        } catch (IllegalArgumentException e) {
            shown.put(INVALID_PROPERTIES, properties);
            return message(JsonNodeFactory.instance.objectNode(), shown);
        }
    }

    private Message message(JsonNode json, Map<String, @Nullable Object> table) {
        Message message = Message.to(
                        requireNonNullElse(text(json, "exchange", null), exchange),
                        requireNonNullElse(text(json, "routingKey", null), routingKey),
                        requireNonNull(payload))
                .withId(text(json, "id", id))
                .withOrderingKey(text(json, "orderingKey", key))
                .withContentType(text(json, "contentType", contentType));
        if (!table.isEmpty()) {
            message = message.withHeaders(table);
        }
        for (Property property : TEXTS) {
            if (json.has(property.name)) {
                message = property.with.apply(message, text(json, property.name, null));
            }
        }
        if (json.has("timestamp")) {
            message = message.withTimestamp(Instant.ofEpochSecond(number(json, "timestamp")));
        }
        if (json.has("priority")) {
            message = message.withPriority((int) Math.max(-1, Math.min(256, number(json, "priority"))));
        }
        if (json.has("timeToLiveMillis")) {
            message = message.withTimeToLive(Duration.ofMillis(number(json, "timeToLiveMillis")));
        }
        return json.has("persistent")
                ? message.withPersistent(json.get("persistent").asBoolean(true))
                : message;
    }

    private static @Nullable Duration rung(JsonNode json) {
        return json.has("rungMillis") ? Duration.ofMillis(number(json, "rungMillis")) : null;
    }

    private static @Nullable String text(JsonNode json, String name, @Nullable String otherwise) {
        JsonNode value = json.get(name);
        if (value != null && !value.isTextual() && !value.isNull()) {
            throw new IllegalArgumentException("properties has a " + name + " that is not text");
        }
        return value == null ? otherwise : value.textValue();
    }

    /** Bounded so that it can be a count of seconds or of milliseconds. */
    private static long number(JsonNode json, String name) {
        JsonNode value = json.get(name);
        long limit = Long.MAX_VALUE / 1000;
        if (!value.isIntegralNumber()
                || !value.canConvertToLong()
                || value.longValue() > limit
                || value.longValue() < -limit) {
            throw new IllegalArgumentException("properties has a " + name + " that is not a whole number in range");
        }
        return value.longValue();
    }
}
