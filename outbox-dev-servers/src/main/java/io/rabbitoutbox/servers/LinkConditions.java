package io.rabbitoutbox.servers;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/** What holds up the bytes on all links of one proxy. */
final class LinkConditions {
    private int silences;
    private int mutes;
    private long delayNanos;

    synchronized void beginSilence() {
        silences++;
    }

    synchronized void endSilence() {
        silences--;
        notifyAll();
    }

    synchronized void beginMute() {
        mutes++;
    }

    synchronized void endMute() {
        mutes--;
        notifyAll();
    }

    synchronized void delay(Duration delay) {
        delayNanos = delay.toNanos();
        notifyAll();
    }

    /** Waits until bytes that arrived at this {@link System#nanoTime()} may go on. */
    synchronized void awaitPassage(long arrival, boolean fromClient) throws InterruptedException {
        while (true) {
            long remaining = delayNanos - (System.nanoTime() - arrival);
            if (silences > 0 || (fromClient && mutes > 0)) {
                wait();
            } else if (remaining > 0) {
                NANOSECONDS.timedWait(this, remaining);
            } else {
                return;
            }
        }
    }
}
