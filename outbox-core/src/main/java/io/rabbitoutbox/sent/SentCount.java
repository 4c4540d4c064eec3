package io.rabbitoutbox.sent;

/** What a resend with some filter would send. */
public interface SentCount {
    /** How many messages. */
    long count();

    /** The highest row number among them, for {@link SentFilter#upTo}, or 0 if there is none. */
    long lastId();
}
