package io.rabbitoutbox.parking;

import java.util.Map;

/** What a parked message must meet, all at once, with the values that were given to its filter. */
public record Conditions(Map<Field, Object> values) {
    /** What a condition tests. */
    public enum Field {
        /** One of a list of row numbers. */
        IDS,
        /** A highest row number. */
        UP_TO,
        /** An equal cause. */
        CAUSE,
        /** An equal subscription name. */
        SUBSCRIPTION,
        /** An equal exchange name. */
        EXCHANGE,
        /** An equal routing key. */
        ROUTING_KEY,
        /** An equal message id. */
        MESSAGE_ID,
        /** An equal ordering key. */
        ORDERING_KEY,
        /** A part of the error, in any case. */
        ERROR,
        /** A part of the error, the names, the headers or the payload's start. */
        TEXT,
        /** A group's pattern. */
        ERROR_PATTERN,
        /** A least age. */
        OLDER_THAN,
        /** A greatest age. */
        NEWER_THAN
    }
}
