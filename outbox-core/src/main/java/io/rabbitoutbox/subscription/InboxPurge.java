package io.rabbitoutbox.subscription;

import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.InboxStore;
import java.util.concurrent.TimeUnit;

/** Deletes forgotten ids in small batches, on a schedule of its own so that steady traffic cannot put it off. */
final class InboxPurge {
    private static final long BETWEEN_BATCHES_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(10);

    private InboxPurge() {}

    static Loop loop(String owner, InboxStore store) {
        return new Loop(owner + "-purge", () -> store.purge() ? BETWEEN_BATCHES_NANOS : PERIOD_NANOS);
    }
}
