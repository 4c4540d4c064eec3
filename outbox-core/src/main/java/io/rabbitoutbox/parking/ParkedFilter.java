package io.rabbitoutbox.parking;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.parking.Conditions.Field;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Selects parked messages. It is immutable, and a message must meet every condition that is set. */
public final class ParkedFilter {

    private static final int MAX_IDS = 10_000;
    private static final ParkedFilter ALL = new ParkedFilter(Map.of());

    private final Map<Field, Object> conditions;

    private ParkedFilter(Map<Field, Object> conditions) {
        this.conditions = conditions;
    }

    /** Every parked message. */
    public static ParkedFilter all() {
        return ALL;
    }

    /** The messages with these {@linkplain ParkedMessage#id row numbers}, at most 10,000. */
    public static ParkedFilter ids(long... ids) {
        new Problems("Filter")
                .checkRange("the number of ids", ids.length, 0, MAX_IDS)
                .throwIfAny();
        return ALL.with(Field.IDS, LongStream.of(ids).boxed().toList());
    }

    /** Only those parked for this cause. */
    public ParkedFilter withCause(ParkCause cause) {
        return with(Field.CAUSE, cause);
    }

    /** Only those parked by this subscription. */
    public ParkedFilter withSubscription(String subscription) {
        return with(Field.SUBSCRIPTION, subscription);
    }

    /** Only those sent to this exchange. */
    public ParkedFilter withExchange(String exchange) {
        return with(Field.EXCHANGE, exchange);
    }

    /** Only those sent with this routing key. */
    public ParkedFilter withRoutingKey(String routingKey) {
        return with(Field.ROUTING_KEY, routingKey);
    }

    /** Only those with this message id. */
    public ParkedFilter withMessageId(String messageId) {
        return with(Field.MESSAGE_ID, messageId);
    }

    /** Only those with this ordering key. */
    public ParkedFilter withOrderingKey(String orderingKey) {
        return with(Field.ORDERING_KEY, orderingKey);
    }

    /** Only those whose error contains this text, in any case. It has no wildcards. */
    public ParkedFilter withErrorContaining(String text) {
        return with(Field.ERROR, text);
    }

    /**
     * Only those that contain this text: in any case in the error, exchange, routing key or headers, or exactly in the
     * subscription's name, the id, the ordering key or the first 4 KiB of the payload, as UTF-8. It has no wildcards.
     */
    public ParkedFilter containing(String text) {
        return with(Field.TEXT, text);
    }

    /** Only those whose error has the {@linkplain ParkedGroup#pattern pattern of a group}. */
    public ParkedFilter withErrorPattern(String pattern) {
        return with(Field.ERROR_PATTERN, pattern);
    }

    /** Only those with this {@linkplain ParkedMessage#id row number} or a lower one, and so none that was parked since. */
    public ParkedFilter upTo(long id) {
        return with(Field.UP_TO, id);
    }

    /** Only those parked at least this long ago. */
    public ParkedFilter olderThan(Duration age) {
        return withAge(Field.OLDER_THAN, age);
    }

    /** Only those parked less than this long ago. */
    public ParkedFilter newerThan(Duration age) {
        return withAge(Field.NEWER_THAN, age);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ParkedFilter that && conditions.equals(that.conditions);
    }

    @Override
    public int hashCode() {
        return conditions.hashCode();
    }

    @Override
    public String toString() {
        return "filter " + Text.quote(conditions.toString());
    }

    Conditions conditions() {
        return new Conditions(conditions);
    }

    private ParkedFilter withAge(Field field, Duration age) {
        new Problems("Filter")
                .check(!age.isNegative() && age.toDays() <= 36_500, "the age is " + age + "; it must be 0 to 100 years")
                .throwIfAny();
        return with(field, age);
    }

    private ParkedFilter with(Field field, Object value) {
        Map<Field, Object> changed = new EnumMap<>(Field.class);
        changed.putAll(conditions);
        changed.put(field, requireNonNull(value, field.name()));
        return new ParkedFilter(Collections.unmodifiableMap(changed));
    }
}
