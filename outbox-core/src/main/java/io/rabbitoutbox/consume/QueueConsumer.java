package io.rabbitoutbox.consume;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Receiver;
import io.rabbitoutbox.spi.broker.Scheduler;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Keeps a consumer open on one queue. It opens a new one when the old is or may be lost, or needs another prefetch. */
public final class QueueConsumer {
    private static final long UNDECLARED_NANOS = TimeUnit.MILLISECONDS.toNanos(30);
    private static final long STOPPING_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long RENEWAL_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** An {@code expires} policy deletes a queue that has had no consumer for its time, so a stopped one opens this often. */
    private static final Duration LONGEST_CLOSED = Duration.ofMinutes(5);

    /** A consumer that is lost as soon as it is opened must not keep the broker busy. */
    private static final Duration BETWEEN_OPENINGS = Duration.ofMillis(100);

    /**
     * What the consumers of one relay or subscription have in common.
     *
     * @param mayOpen is false until their queues have been declared
     * @param redeclare asks for the queues to be declared again
     * @param stopped is true while they are to take no messages. Call {@link #wake} when it changes.
     */
    public record Owner(
            String name, BrokerPorts broker, BooleanSupplier mayOpen, Runnable redeclare, BooleanSupplier stopped) {
        public Owner(String name, BrokerPorts broker, BooleanSupplier mayOpen, Runnable redeclare) {
            this(name, broker, mayOpen, redeclare, () -> false);
        }
    }

    /** Opens a consumer through the given function, with the wanted prefetch count or with one of its own choice. */
    public interface Opener {
        Opener PLAIN = (wanted, consume) -> consume.apply(wanted);

        Receiver open(int wanted, IntFunction<Receiver> consume);
    }

    private record Channel(Receiver receiver, Deliveries deliveries) {
        void close() {
            receiver.close();
            deliveries.close();
        }
    }

    private final Owner owner;
    private final Source source;
    private final Prefetch prefetch;
    private final Opener opener;
    private final Consumer<Incoming> sink;
    private final Loop loop;
    private Deadline mayReopenAt;
    private Deadline useQueueAt;
    private volatile @Nullable Channel channel;
    private volatile int openedWithCount;
    private volatile boolean closedByChoice;
    private volatile boolean closed;

    public QueueConsumer(Owner owner, Source source, Prefetch prefetch, Opener opener, Consumer<Incoming> sink) {
        this.owner = owner;
        this.source = source;
        this.prefetch = prefetch;
        this.opener = opener;
        this.sink = sink;
        this.loop = new Loop(owner.broker.scheduler(), owner.name + "-consumer", this::keepOpen);
        this.mayReopenAt = Deadline.after(owner.broker.scheduler(), Duration.ZERO);
        this.useQueueAt = Deadline.after(owner.broker.scheduler(), LONGEST_CLOSED);
    }

    public void start() {
        loop.start();
    }

    public void wake() {
        loop.wake();
        Channel current = channel;
        if (current != null) {
            current.deliveries.wake();
        }
    }

    public boolean isStopped() {
        return owner.stopped.getAsBoolean();
    }

    /** It counts as open while it is stopped, or is being opened again by its own choice. */
    public boolean isOpen() {
        Channel current = channel;
        return (current != null && current.receiver.isOpen()) || closedByChoice;
    }

    /** Whether its unacked deliveries fill its prefetch or its part of the memory budget. */
    public boolean isFull() {
        Channel current = channel;
        return current != null && current.deliveries.isFull(openedWithCount);
    }

    /** Whether a delivery has arrived since the last call, or is still unacked. */
    public boolean hasReceived() {
        Channel current = channel;
        return current != null && current.deliveries.hasReceived();
    }

    /** Why it could not be opened. */
    public Optional<Throwable> failure() {
        return loop.failure();
    }

    /** Closes the channel. It never cancels, because the broker would then hand the deliveries on out of order. */
    public void close(Deadline deadline) {
        closed = true;
        loop.stop(deadline);
        closeChannel();
    }

    private long keepOpen() {
        if (!owner.mayOpen.getAsBoolean()) {
            return UNDECLARED_NANOS;
        } else if (isStopped()) {
            return closeWhenSettled();
        } else if (!mayReopenAt.hasPassed()) {
            return mayReopenAt.nanosLeft();
        }
        try {
            renewIfNeeded();
        } finally {
            closedByChoice = false;
        }
        // The waits vary, so that consumers that started together do not all need a thread at the same moment.
        return ThreadLocalRandom.current().nextLong(RENEWAL_CHECK_NANOS, 3 * RENEWAL_CHECK_NANOS);
    }

    private void renewIfNeeded() {
        Channel old = channel;
        if (old == null) {
            open();
        } else if (!old.receiver.isOpen()) {
            // Its queue may have been deleted, and its bindings with it.
            owner.redeclare.run();
            closeChannel();
            open();
        } else if (old.deliveries.mustReopen()) {
            closedByChoice = true;
            closeChannel();
            open();
        } else if (old.receiver.needsRenewal()) {
            // The new one comes first, so that the queue always has a consumer.
            open();
            old.close();
        }
    }

    /** The channel stays until the running handlers have acked, so that their work is not repeated. */
    private long closeWhenSettled() {
        closedByChoice = true;
        if (channel == null && useQueueAt.hasPassed()) {
            open();
        }
        Channel current = channel;
        if (current != null) {
            if (current.receiver.isOpen() && !current.deliveries.isSettled()) {
                return STOPPING_NANOS;
            }
            closeChannel();
            useQueueAt = Deadline.after(owner.broker.scheduler(), LONGEST_CLOSED);
        }
        return useQueueAt.nanosLeft();
    }

    private void open() {
        Scheduler scheduler = owner.broker.scheduler();
        Deliveries deliveries =
                new Deliveries(scheduler, owner.name + "-deliveries", prefetch, sink, loop::wake, owner.stopped);
        Receiver receiver;
        try {
            receiver = opener.open(prefetch.count(), count -> consume(count, deliveries));
        } catch (RuntimeException | Error e) {
            deliveries.close();
            throw e;
        }
        channel = new Channel(receiver, deliveries);
        mayReopenAt = Deadline.after(scheduler, BETWEEN_OPENINGS);
        receiver.whenLost(loop::wake);
        // A stop may have ended while the channel was being opened.
        deliveries.wake();
        if (closed) {
            closeChannel();
        }
    }

    private Receiver consume(int count, Deliveries deliveries) {
        openedWithCount = count;
        try {
            return owner.broker.receive(source, count, deliveries);
        } catch (SetupException e) {
            // The queue may have been deleted, and is then about to be declared again.
            owner.redeclare.run();
            throw new OutboxException(String.valueOf(e.getMessage()), e);
        }
    }

    private void closeChannel() {
        Channel current = channel;
        channel = null;
        if (current != null) {
            current.close();
        }
    }
}
