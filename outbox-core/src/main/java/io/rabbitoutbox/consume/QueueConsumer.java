package io.rabbitoutbox.consume;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Receiver;
import io.rabbitoutbox.spi.Source;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Keeps a consumer open on one queue. It opens a new one when the old is or may be lost, or needs another prefetch. */
public final class QueueConsumer {
    private static final long UNDECLARED_NANOS = TimeUnit.MILLISECONDS.toNanos(30);
    private static final long RENEWAL_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** A consumer that is lost as soon as it is opened must not keep the broker busy. */
    private static final Duration BETWEEN_OPENINGS = Duration.ofMillis(100);

    /** Deliveries that were passed on get this long to finish, so that closing the channel does not repeat that work. */
    private static final Duration TIME_TO_FINISH = Duration.ofSeconds(5);

    /**
     * What the consumers of one relay or subscription have in common.
     *
     * @param mayOpen is false until their queues have been declared
     * @param redeclare asks for the queues to be declared again
     */
    public record Owner(String name, BrokerPorts broker, BooleanSupplier mayOpen, Runnable redeclare) {}

    /** Opens a consumer through the given function, with the wanted prefetch count or with one of its own choice. */
    public interface Opener {
        Opener PLAIN = (wanted, consume) -> consume.apply(wanted);

        Receiver open(int wanted, IntFunction<Receiver> consume);
    }

    private final Owner owner;
    private final Source source;
    private final Prefetch prefetch;
    private final Opener opener;
    private final Consumer<Incoming> sink;
    private final Loop loop;
    private Deadline mayReopenAt;
    private volatile @Nullable Receiver receiver;
    private volatile Unacked unacked = new Unacked();
    private volatile boolean closed;

    public QueueConsumer(Owner owner, Source source, Prefetch prefetch, Opener opener, Consumer<Incoming> sink) {
        this.owner = owner;
        this.source = source;
        this.prefetch = prefetch;
        this.opener = opener;
        this.sink = sink;
        this.loop = new Loop(owner.broker.scheduler(), owner.name + "-consumer", this::keepOpen);
        this.mayReopenAt = Deadline.after(owner.broker.scheduler(), Duration.ZERO);
    }

    public void start() {
        loop.start();
    }

    public boolean isOpen() {
        Receiver current = receiver;
        return current != null && current.isOpen() && !unacked.mustReopen();
    }

    /** Why it could not be opened. */
    public Optional<Throwable> failure() {
        return loop.failure();
    }

    /** Closes the channel. It never cancels, because the broker would then hand the deliveries on out of order. */
    public void close(Deadline deadline) {
        closed = true;
        loop.stop(deadline);
        closeReceiver();
    }

    private long keepOpen() {
        if (!owner.mayOpen.getAsBoolean()) {
            return UNDECLARED_NANOS;
        } else if (!mayReopenAt.hasPassed()) {
            return mayReopenAt.nanosLeft();
        }
        Receiver old = receiver;
        if (old != null && !old.isOpen()) {
            // Its queue may have been deleted, and its bindings with it.
            owner.redeclare.run();
        }
        if (old == null || !isOpen()) {
            closeReceiver();
            open();
        } else if (old.needsRenewal()) {
            // The new one comes first, so that the queue always has a consumer.
            open();
            old.close();
        }
        // The waits vary, so that consumers that started together do not all need a thread at the same moment.
        return ThreadLocalRandom.current().nextLong(RENEWAL_CHECK_NANOS, 3 * RENEWAL_CHECK_NANOS);
    }

    private void open() {
        Unacked fresh = new Unacked();
        Receiver opened = opener.open(prefetch.count(), count -> consume(count, fresh));
        receiver = opened;
        unacked = fresh;
        mayReopenAt = Deadline.after(owner.broker.scheduler(), BETWEEN_OPENINGS);
        opened.whenLost(loop::wake);
        if (closed) {
            closeReceiver();
        }
    }

    private Receiver consume(int count, Unacked deliveries) {
        try {
            return owner.broker.receive(source, count, deliveries);
        } catch (SetupException e) {
            // The queue may have been deleted, and is then about to be declared again.
            owner.redeclare.run();
            throw new OutboxException(String.valueOf(e.getMessage()), e);
        }
    }

    private void closeReceiver() {
        Receiver current = receiver;
        receiver = null;
        if (current != null) {
            current.close();
        }
    }

    /** Counts one consumer's unacked deliveries. Once it has refused one it drops the rest, which the broker keeps. */
    private final class Unacked implements Consumer<Incoming> {
        private final AtomicLong bytes = new AtomicLong();
        private final AtomicInteger messages = new AtomicInteger();
        private volatile @Nullable Deadline reopenBy;

        boolean mustReopen() {
            Deadline deadline = reopenBy;
            return deadline != null && (messages.get() == 0 || deadline.hasPassed());
        }

        @Override
        public void accept(Incoming incoming) {
            int size = incoming.message().payload().length;
            if (reopenBy == null && prefetch.accepts(size, bytes.get(), messages.get())) {
                count(size, 1);
                incoming.whenAcked(() -> count(-size, -1));
                sink.accept(incoming);
            } else if (reopenBy == null) {
                reopenBy = Deadline.after(owner.broker.scheduler(), TIME_TO_FINISH);
                loop.wake();
            }
        }

        private void count(int moreBytes, int moreMessages) {
            bytes.addAndGet(moreBytes);
            if (messages.addAndGet(moreMessages) == 0 && reopenBy != null) {
                loop.wake();
            }
        }
    }
}
