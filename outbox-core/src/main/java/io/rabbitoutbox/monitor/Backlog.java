package io.rabbitoutbox.monitor;

import java.time.Duration;

/** What waits in a store at one moment. Each count stops at the cap that was asked for. */
public interface Backlog {
    /** Messages that are due and not yet confirmed, including those that wait for a retry or behind a held key. */
    long pending();

    /** Messages whose delivery time has not come. */
    long scheduled();

    /** Messages in the parking table. */
    long parked();

    /** Received messages that wait in subscriptions' holds: behind a held key, or replayed and not yet handled. */
    long held();

    /** How long the oldest pending message has been due, or zero. */
    Duration oldestAge();
}
