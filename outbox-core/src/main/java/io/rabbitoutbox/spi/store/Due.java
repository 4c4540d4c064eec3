package io.rabbitoutbox.spi.store;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Something that waits for a time on the database's clock. */
public interface Due {
    /** When it is due. */
    Instant dueAt();

    /** The database's time when it was read. */
    Instant now();

    /** How long it had left when it was read, at most an hour. Zero if it was due. */
    default long nanosLeft() {
        return dueAt().isAfter(now().plusSeconds(3600))
                ? TimeUnit.HOURS.toNanos(1)
                : dueAt().isAfter(now()) ? Duration.between(now(), dueAt()).toNanos() : 0;
    }
}
