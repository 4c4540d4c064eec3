package io.rabbitoutbox.systemtests.crash;

/** What a process does. */
enum Role {
    WRITER(Traffic.THREADS),
    RELAY(4),
    SUBSCRIBER(12);

    final int poolSize;

    Role(int poolSize) {
        this.poolSize = poolSize;
    }
}
