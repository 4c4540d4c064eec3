package io.rabbitoutbox.sent;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.sent.SentPort.Field;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Selects kept messages. It is immutable, and a message must meet every condition that is set. */
public final class SentFilter {
    private static final SentFilter ALL = new SentFilter(Map.of());
    private static final Instant LAST_TIME = Instant.parse("9999-01-01T00:00:00Z");

    private final Map<Field, Object> conditions;

    private SentFilter(Map<Field, Object> conditions) {
        this.conditions = conditions;
    }

    /** Every kept message. */
    public static SentFilter all() {
        return ALL;
    }

    /** Only those sent at this time or later, by the database's clock. */
    public SentFilter since(Instant time) {
        return withTime(Field.SINCE, time);
    }

    /** Only those sent before this time. */
    public SentFilter before(Instant time) {
        return withTime(Field.BEFORE, time);
    }

    /** Only those with this ordering key. */
    public SentFilter withOrderingKey(String orderingKey) {
        return with(Field.ORDERING_KEY, orderingKey);
    }

    /** Only those with this message id. */
    public SentFilter withMessageId(String messageId) {
        return with(Field.MESSAGE_ID, messageId);
    }

    /** Only those sent to this exchange. */
    public SentFilter withExchange(String exchange) {
        return with(Field.EXCHANGE, exchange);
    }

    /**
     * Only those whose AMQP type or routing key is one of these, from 1 to 100. They are no patterns. Name all
     * types in one resend, or a key's messages go out type by type.
     */
    public SentFilter withTypes(String... types) {
        new Problems("Filter")
                .checkRange("the number of types", types.length, 1, 100)
                .throwIfAny();
        return with(Field.TYPES, List.of(types));
    }

    /** Only those with this {@linkplain SentMessage#id row number} or a lower one. */
    public SentFilter upTo(long id) {
        return with(Field.UP_TO, id);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SentFilter that && conditions.equals(that.conditions);
    }

    @Override
    public int hashCode() {
        return conditions.hashCode();
    }

    @Override
    public String toString() {
        return "filter " + Text.quote(conditions.toString());
    }

    Map<Field, Object> conditions() {
        return conditions;
    }

    private SentFilter withTime(Field field, Instant time) {
        new Problems("Filter")
                .check(
                        !time.isBefore(Instant.EPOCH) && time.isBefore(LAST_TIME),
                        "the time is " + time + "; it must be from 1970 to 9998")
                .throwIfAny();
        return with(field, time);
    }

    private SentFilter with(Field field, Object value) {
        Map<Field, Object> changed = new EnumMap<>(Field.class);
        changed.putAll(conditions);
        changed.put(field, requireNonNull(value, field.name()));
        return new SentFilter(Collections.unmodifiableMap(changed));
    }
}
