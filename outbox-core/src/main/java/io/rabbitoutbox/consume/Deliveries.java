package io.rabbitoutbox.consume;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.HeapSize;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Scheduler;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The unacked deliveries of one channel. They are counted against the memory budget on the thread that reads the socket,
 * before they can pile up, and passed on by another, since that runs the user's code. Once one has been dropped, so are
 * all later ones, and the broker gets them back when the channel is closed.
 */
final class Deliveries implements Consumer<Incoming> {
    /** The channel stays open while those that were passed on keep being acked, so that their work is not repeated. */
    private static final Duration TIME_FOR_NEXT_ACK = Duration.ofSeconds(5);

    private final Scheduler scheduler;
    private final Prefetch prefetch;
    private final Consumer<Incoming> sink;
    private final Runnable wakeConsumer;
    private final Loop loop;
    private final MemoryBudget.Share memory = MemoryBudget.PROCESS.newShare();
    private final Queue<Incoming> arrived = new ConcurrentLinkedQueue<>();
    private final AtomicInteger unacked = new AtomicInteger();
    private final AtomicBoolean received = new AtomicBoolean();
    private volatile @Nullable Deadline reopenBy;
    private volatile long firstDroppedSize;
    private volatile boolean sinkFailed;

    Deliveries(Scheduler scheduler, String name, Prefetch prefetch, Consumer<Incoming> sink, Runnable wakeConsumer) {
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
        for (Incoming next = arrived.poll(); next != null && !sinkFailed; next = arrived.poll()) {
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
