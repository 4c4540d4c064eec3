package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.receive.Unprocessable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Finds the message that kills the process. One that keeps being redelivered runs alone, with its start noted in the
 * database, and is parked once several of its starts have had no end.
 */
public final class CrashSuspects {
    private static final int MAX_CRASHES = 3;

    /** Closing it says that the messages have been dealt with. */
    public interface Permit extends AutoCloseable {
        @Override
        void close();
    }

    private final Subscriber subscriber;
    private final InboxStore inbox;
    private final OutageRetry outages;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();

    public CrashSuspects(Subscriber subscriber, InboxStore inbox, OutageRetry outages) {
        this.subscriber = subscriber;
        this.inbox = inbox;
        this.outages = outages;
    }

    /** Waits until the batch that starts with this message may run. */
    public Permit admit(ReceivedMessage message) {
        String id = message.id();
        if (id == null || !message.origin().isSuspect()) {
            lock.readLock().lock();
            return lock.readLock()::unlock;
        }
        lock.writeLock().lock();
        try {
            boolean noted = noteStart(message, id);
            return () -> {
                try {
                    outages.repeat(() -> noted, () -> inbox.setUnendedStarts(subscriber, id, 0));
                } finally {
                    lock.writeLock().unlock();
                }
            };
        } catch (RuntimeException | Error e) {
            lock.writeLock().unlock();
            throw e;
        }
    }

    /**
     * Says whether a note may have been committed. If it gives up, the message has been taken back or the subscription is
     * closing, so no handler will run.
     */
    private boolean noteStart(ReceivedMessage message, String id) {
        AtomicInteger crashes = new AtomicInteger();
        if (!outages.repeat(message::isLive, () -> crashes.set(inbox.unendedStarts(subscriber, id)))) {
            return false;
        }
        if (crashes.get() >= MAX_CRASHES) {
            message.setDefect(Unprocessable.forGood(
                    ParkCause.CRASHED, "The process died " + crashes + " times while handling it alone", null));
        }
        outages.repeat(message::isLive, () -> inbox.setUnendedStarts(subscriber, id, crashes.get() + 1));
        return true;
    }
}
