package io.rabbitoutbox.sidecar.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedGroup;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.text.Text;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What the command line and the API show. The names of the components are those in the JSON. */
public final class Views {
    private Views() {}

    public record Row(
            long id,
            String cause,
            @Nullable String subscription,
            @Nullable String messageId,
            String exchange,
            String routingKey,
            @Nullable String orderingKey,
            boolean holdsKey,
            int attempts,
            String error,
            Instant parkedAt,
            long payloadBytes) {
        public static Row of(ParkedMessage row) {
            return new Row(
                    row.id(),
                    Parse.name(row.cause()),
                    row.subscription(),
                    row.messageId(),
                    row.exchange(),
                    row.routingKey(),
                    row.orderingKey(),
                    row.holdsKey(),
                    row.attempts(),
                    row.error(),
                    row.parkedAt(),
                    row.payloadBytes());
        }
    }

    /**
     * A parked message in full.
     *
     * @param payloadText null unless the payload is UTF-8
     */
    public record Detail(
            @JsonUnwrapped Row row,
            Map<String, Object> properties,
            Map<String, @Nullable Object> headers,
            @Nullable String payloadText,
            String payloadBase64) {
        /** Nothing if it is not parked. Text and bytes of the payload are cut at the limit. */
        public static Optional<Detail> find(Parking parking, long id, int limit) {
            return parking.list(ParkedFilter.ids(id), 1).stream()
                    .findFirst()
                    .flatMap(row -> parking.message(id).map(message -> {
                        byte[] payload = message.payload();
                        return new Detail(
                                Row.of(row),
                                propertiesOf(message),
                                message.headers(),
                                utf8(payload)
                                        .map(text -> text.substring(0, Math.min(limit, text.length())))
                                        .orElse(null),
                                Base64.getEncoder()
                                        .encodeToString(Arrays.copyOf(payload, Math.min(limit, payload.length))));
                    }));
        }
    }

    public record Group(
            String cause,
            @Nullable String subscription,
            String exchange,
            String pattern,
            String example,
            long count,
            long lastId,
            Instant lastParkedAt) {
        public static Group of(ParkedGroup group) {
            return new Group(
                    Parse.name(group.cause()),
                    group.subscription(),
                    group.exchange(),
                    group.pattern(),
                    group.example(),
                    group.count(),
                    group.lastId(),
                    group.lastParkedAt());
        }
    }

    public record Scheduled(
            String messageId,
            String exchange,
            String routingKey,
            @Nullable String orderingKey,
            Instant deliverAt) {
        public static Scheduled of(ScheduledMessage row) {
            return new Scheduled(row.messageId(), row.exchange(), row.routingKey(), row.orderingKey(), row.deliverAt());
        }
    }

    public record Member(String name, boolean connected, List<Integer> partitions) {
        static Member of(RelayInfo relay) {
            return new Member(relay.name(), relay.connected(), relay.partitions());
        }
    }

    public record Key(
            @Nullable String subscription,
            String orderingKey,
            @Nullable Long parkedId,
            int attempts,
            @Nullable String error,
            long waiting,
            Instant since) {
        static Key of(HeldKey held) {
            return new Key(
                    held.subscription(),
                    held.orderingKey(),
                    held.parkedId(),
                    held.attempts(),
                    held.error(),
                    held.waiting(),
                    held.since());
        }
    }

    private static Map<String, Object> propertiesOf(Message message) {
        Map<String, Object> set = new LinkedHashMap<>();
        BiConsumer<String, @Nullable Object> add = (name, value) -> {
            if (value != null) {
                set.put(name, value);
            }
        };
        add.accept("contentType", message.contentType());
        add.accept("contentEncoding", message.contentEncoding());
        add.accept("type", message.type());
        add.accept("correlationId", message.correlationId());
        add.accept("replyTo", message.replyTo());
        add.accept("appId", message.appId());
        add.accept("userId", message.userId());
        add.accept("timestamp", message.timestamp());
        add.accept("priority", message.priority());
        Duration timeToLive = message.timeToLive();
        add.accept("timeToLive", timeToLive == null ? null : Text.of(timeToLive));
        return set;
    }

    private static Optional<String> utf8(byte[] bytes) {
        try {
            return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException e) {
            return Optional.empty();
        }
    }
}
