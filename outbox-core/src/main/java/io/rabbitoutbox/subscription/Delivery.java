package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.validation.Problems;

/**
 * A message for a handler.
 *
 * @param <T> the payload's type
 */
public final class Delivery<T> {
    private final String id;
    private final T payload;
    private final Message message;
    private final int attempt;

    Delivery(String id, T payload, Message message, int attempt) {
        this.id = id;
        this.payload = payload;
        this.message = message;
        this.attempt = attempt;
    }

    /** A first attempt at a message of a type, for a test that calls a handler itself. */
    public static <T> Delivery<T> of(MessageType<T> type, T payload) {
        return of(type.message(payload), payload, 1);
    }

    /** Any attempt at any message, for such a test. An id is generated if the message has none. */
    public static <T> Delivery<T> of(Message message, T payload, int attempt) {
        new Problems("Delivery")
                .checkRange("attempt", attempt, 1, Integer.MAX_VALUE)
                .throwIfAny();
        String id = requireNonNullElseGet(message.id(), MessageIds::next);
        return new Delivery<>(id, requireNonNull(payload, "payload"), message.withId(id), attempt);
    }

    /** The id by which duplicates are dropped. It makes a good idempotency key for outside services. */
    public String id() {
        return id;
    }

    /** The decoded payload. */
    public T payload() {
        return payload;
    }

    /** The message as its producer sent it, with its headers and properties. */
    public Message message() {
        return message;
    }

    /** 1 at first and after a replay, and one more after each step of the ladder and each {@link RetryLater}. */
    public int attempt() {
        return attempt;
    }

    @Override
    public String toString() {
        return "attempt " + attempt + " at " + message;
    }
}
