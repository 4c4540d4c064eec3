package io.rabbitoutbox.subscription;

import io.rabbitoutbox.Message;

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

    /** 1 at first and after a replay, and one more at each step of the ladder. */
    public int attempt() {
        return attempt;
    }

    @Override
    public String toString() {
        return "attempt " + attempt + " at " + message;
    }
}
