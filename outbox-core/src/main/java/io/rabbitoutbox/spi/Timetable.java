package io.rabbitoutbox.spi;

import java.time.Instant;
import java.util.List;

/** Lets the test kit see and move what waits in the tables. Its reads are not bounded, so nothing else may use it. */
public interface Timetable {
    /** What waits. */
    enum Kind {
        /** An outbox row with a delivery time. */
        SCHEDULED,
        /** A relay's hold. */
        RELAY_HOLD,
        /** A subscription's hold. */
        SUBSCRIPTION_HOLD
    }

    /** A row that waits for a time on the database's clock. */
    record Wait(Kind kind, long id, Instant dueAt, Instant now) implements Due {}

    /** All rows that have a due time. */
    List<Wait> waits();

    /** Changes a row's due time. */
    void move(Wait wait, Instant dueAt);

    /** The ids of all outbox rows, in order. */
    List<Long> outboxIds();
}
