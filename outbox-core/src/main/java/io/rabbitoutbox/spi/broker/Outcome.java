package io.rabbitoutbox.spi.broker;

/**
 * How a publish ended.
 *
 * @param detail the broker's reason, with no payload in it
 * @param resends how often it was written again because another message closed its channel; each may be a duplicate
 * @param nanos the time from the last write to the outcome
 */
public record Outcome(Kind kind, String detail, int resends, long nanos) {
    /** The ways in which a publish ends. */
    public enum Kind {
        /** It reached at least one queue, and all of them took it. */
        CONFIRMED,
        /** It reached no queue. */
        RETURNED,
        /** It cannot be taken now, as when a queue is full. Other queues may have it. */
        NACKED,
        /** The broker will not take this message, or anything for its exchange. */
        REJECTED,
        /** The connection ended first. It may have arrived. */
        UNKNOWN
    }
}
