package io.rabbitoutbox.consume;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Receiver;
import io.rabbitoutbox.spi.Source;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A consumer on one queue, which is opened again whenever it is or may be lost, or needs another prefetch count. */
public final class ReconnectingConsumer {
    /** Ties a consumer's prefetch count to that of other processes. By default it is free. */
    public interface Agreement {
        /** The count for a consumer that is about to be opened. */
        default int agree(int wanted) {
            return wanted;
        }

        /** Whether the consumer that has just been opened with this count may stay. */
        default boolean confirm(int count) {
            return true;
        }
    }

    private final BrokerPorts broker;
    private final Source source;
    private final Prefetch prefetch;
    private final Agreement agreement;
    private final Consumer<Incoming> sink;
    private final Runnable redeclare;
    private volatile @Nullable Receiver receiver;
    private volatile Scales scales = new Scales();
    private volatile boolean closed;

    public ReconnectingConsumer(
            BrokerPorts broker, Source source, Prefetch prefetch, Consumer<Incoming> sink, Runnable redeclare) {
        this(broker, source, prefetch, new Agreement() {}, sink, redeclare);
    }

    public ReconnectingConsumer(
            BrokerPorts broker,
            Source source,
            Prefetch prefetch,
            Agreement agreement,
            Consumer<Incoming> sink,
            Runnable redeclare) {
        this.agreement = agreement;
        this.broker = broker;
        this.source = source;
        this.prefetch = prefetch;
        this.sink = sink;
        this.redeclare = redeclare;
    }

    /** Opens those that need it, also when one fails. Called by one thread. */
    public static void keepOpen(List<ReconnectingConsumer> feeds) {
        OutboxException failure = null;
        for (ReconnectingConsumer feed : feeds) {
            try {
                feed.keepOpen();
            } catch (OutboxException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    public boolean isOpen() {
        Receiver current = receiver;
        return current != null && current.isOpen() && !scales.mustReopen();
    }

    public void close() {
        closed = true;
        closeReceiver();
    }

    private void keepOpen() {
        Receiver old = receiver;
        if (old == null || !isOpen()) {
            closeReceiver();
            open();
        } else if (old.needsRenewal()) {
            // In this order, so that the queue always has a consumer.
            open();
            old.close();
        }
    }

    private void open() {
        Scales fresh = new Scales();
        int count = agreement.agree(prefetch.count());
        Receiver opened;
        try {
            opened = broker.receive(source, count, fresh);
        } catch (SetupException e) {
            // The queue may have been deleted, and is then about to be declared again.
            redeclare.run();
            throw new OutboxException(String.valueOf(e.getMessage()), e);
        }
        try {
            if (!agreement.confirm(count)) {
                throw new OutboxException("Another instance has just changed the prefetch count");
            }
        } catch (RuntimeException e) {
            opened.close();
            throw e;
        }
        receiver = opened;
        scales = fresh;
        if (closed) {
            closeReceiver();
        }
    }

    private void closeReceiver() {
        Receiver current = receiver;
        receiver = null;
        if (current != null) {
            current.close();
        }
    }

    /** Weighs one consumer's unacked deliveries. Once it has refused one it drops the rest, which the broker keeps. */
    private final class Scales implements Consumer<Incoming> {
        private final AtomicLong bytes = new AtomicLong();
        private final AtomicInteger messages = new AtomicInteger();
        private volatile @Nullable Deadline reopenBy;

        /** What it has passed on gets some time to finish, so that closing the channel does not repeat that work. */
        boolean mustReopen() {
            Deadline deadline = reopenBy;
            return deadline != null && (messages.get() == 0 || deadline.hasPassed());
        }

        @Override
        public void accept(Incoming incoming) {
            int size = incoming.message().payload().length;
            if (reopenBy == null && prefetch.accepts(size, bytes.get(), messages.get())) {
                bytes.addAndGet(size);
                messages.incrementAndGet();
                sink.accept(new Weighed(incoming, () -> {
                    bytes.addAndGet(-size);
                    messages.decrementAndGet();
                }));
            } else if (reopenBy == null) {
                reopenBy = Deadline.after(Duration.ofSeconds(5));
            }
        }
    }

    private record Weighed(Incoming incoming, Runnable acked) implements Incoming {
        @Override
        public Message message() {
            return incoming.message();
        }

        @Override
        public int failures() {
            return incoming.failures();
        }

        @Override
        public boolean suspect() {
            return incoming.suspect();
        }

        @Override
        public ParkCause deathCause() {
            return incoming.deathCause();
        }

        @Override
        public boolean isLive() {
            return incoming.isLive();
        }

        @Override
        public void ack() {
            incoming.ack();
            acked.run();
        }
    }
}
