package io.rabbitoutbox.consume;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.HeapSize;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Scheduler;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The unacked deliveries of one channel. They are counted against the memory budget on the thread that reads the socket,
 * before they can pile up, and passed on by another, since that runs the user's code. Once one has been dropped, so are
 * all later ones, and the broker gets them back when the channel is closed.
 *
 * <p>While the subscription is stopped, new deliveries wait here. Redeliveries are still passed on, to be stored, because
 * the broker counts each time that it gets a message back.
 */
final class Deliveries implements Consumer<Incoming> {
    /** The channel stays open while those that were passed on keep being acked, so that their work is not repeated. */
    private static final Duration TIME_FOR_NEXT_ACK = Duration.ofSeconds(5);

    /** The time in which acks reach the broker, and the deliveries for which they make room come back. */
    private static final Duration TIME_TO_SETTLE = Duration.ofMillis(300);

    private final Scheduler scheduler;
    private final Prefetch prefetch;
    private final Consumer<Incoming> sink;
    private final Runnable wakeConsumer;
    private final BooleanSupplier stopped;
    private final Loop loop;
    private final MemoryBudget.Share memory = MemoryBudget.PROCESS.newShare();
    private final Queue<Incoming> arrived = new ConcurrentLinkedQueue<>();
    private final AtomicInteger unacked = new AtomicInteger();
    private final AtomicInteger redeliveriesWaiting = new AtomicInteger();
    private final AtomicBoolean passedOn = new AtomicBoolean();
    private @Nullable Deadline settledAt;
    private final AtomicBoolean received = new AtomicBoolean();
    private volatile @Nullable Deadline reopenBy;
    private volatile long firstDroppedSize;
    private volatile boolean sinkFailed;

    Deliveries(
            Scheduler scheduler,
            String name,
            Prefetch prefetch,
            Consumer<Incoming> sink,
            Runnable wakeConsumer,
            BooleanSupplier stopped) {
        this.stopped = stopped;
        this.scheduler = scheduler;
        this.prefetch = prefetch;
        this.sink = sink;
        this.wakeConsumer = wakeConsumer;
        this.loop = new Loop(scheduler, name, this::passOn);
        loop.start();
    }

    @Override
    public void accept(Incoming incoming) {
        if (reopenBy != null) {
            return;
        }
        long size = HeapSize.of(incoming.message());
        if (prefetch.accepts(size, memory.held(), unacked.get(), memory.limit())) {
            memory.add(size);
            unacked.incrementAndGet();
            incoming.whenAcked(() -> acked(size));
            received.lazySet(true);
            arrived.add(incoming);
            if (incoming.redelivered()) {
                redeliveriesWaiting.incrementAndGet();
            }
            loop.wake();
        } else {
            firstDroppedSize = size;
            reopenBy = Deadline.after(scheduler, TIME_FOR_NEXT_ACK);
            wakeConsumer.run();
        }
    }

    boolean mustReopen() {
        Deadline deadline = reopenBy;
        return sinkFailed || (deadline != null && (unacked.get() == 0 || (deadline.hasPassed() && reopeningHelps())));
    }

    /** Whether nothing more is taken until some are acked. A single delivery does not count as filling the prefetch. */
    boolean isFull(int prefetchCount) {
        return reopenBy != null || unacked.get() >= Math.max(2, prefetchCount);
    }

    /** Whether one has arrived since the last call, or is still unacked. */
    boolean hasReceived() {
        return received.getAndSet(false) || unacked.get() > 0;
    }

    /** Whether all that were passed on have been acked for a moment. One thread asks this, again and again. */
    boolean isSettled() {
        if (passedOn.getAndSet(false) || unacked.get() > arrived.size() || settledAt == null) {
            settledAt = Deadline.after(scheduler, TIME_TO_SETTLE);
        }
        return sinkFailed || settledAt.hasPassed();
    }

    /** Passes on those that have waited, if the subscription goes on. */
    void wake() {
        loop.wake();
    }

    /** Call it when the channel has been closed. */
    void close() {
        loop.stop(Deadline.after(scheduler, Duration.ZERO));
        arrived.clear();
        memory.close();
    }

    /**
     * With the same count and no room, the same deliveries would come back and the same be dropped. A slow handler
     * would then lose its delivery in each attempt, and its failure would never be recorded.
     */
    private boolean reopeningHelps() {
        return !prefetch.isFixed() || memory.held() + firstDroppedSize <= memory.limit();
    }

    private long passOn() {
        for (Incoming next = next(); next != null && !sinkFailed; next = next()) {
            try {
                if (next.isLive()) {
                    sink.accept(next);
                }
            } catch (Throwable e) {
                sinkFailed = true;
                wakeConsumer.run();
                throw e;
            }
        }
        return Loop.UNTIL_WOKEN;
    }

    private @Nullable Incoming next() {
        Incoming next = stopped.getAsBoolean() && redeliveriesWaiting.get() <= 0 ? null : arrived.poll();
        if (next != null) {
            passedOn.lazySet(true);
            redeliveriesWaiting.addAndGet(next.redelivered() ? -1 : 0);
        }
        return next;
    }

    private void acked(long size) {
        memory.add(-size);
        int left = unacked.decrementAndGet();
        if (reopenBy != null) {
            reopenBy = Deadline.after(scheduler, TIME_FOR_NEXT_ACK);
            if (left == 0) {
                wakeConsumer.run();
            }
        }
    }
}
