package io.rabbitoutbox.systemtests.crash;

import java.time.Duration;

/** The faults. Each has a full length that outlasts the lease, claim, heartbeat or timeout that it is aimed at. */
enum FaultKind {
    WRITER_KILLED(1),
    RELAY_KILLED(5),
    SUBSCRIBER_KILLED(2),
    /** One subscription is paused, and a subscriber is killed while that takes hold. */
    PAUSED_SUBSCRIBER_KILLED(8),
    PAUSED_RELAY_KILLED(8),
    RELAY_FROZEN(6),
    SUBSCRIBER_FROZEN(32),
    BROKER_KILLED(3),
    DATABASE_KILLED(4),
    /** Its length is how far the replica is behind. */
    DATABASE_FAILOVER(2),
    BROKER_LINK_CUT(4),
    DATABASE_LINK_CUT(4),
    BROKER_LINK_SILENT(25),
    DATABASE_LINK_SILENT(8),
    MEMORY_ALARM(11),
    DISK_ALARM(2),
    QUEUE_FULL(5),
    EXCHANGE_DELETED(0),
    IDLE_QUEUE_DELETED(0),
    IDLE_RUNG_DELETED(0),
    KILLER_MESSAGE(0),
    /** Needs a cluster. */
    LEADER_KILLED(0);

    final Duration fullLength;

    FaultKind(int seconds) {
        this.fullLength = Duration.ofSeconds(seconds);
    }
}
