package io.rabbitoutbox.subscription;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.spi.Outcome;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.Publisher;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Moves failed deliveries onto their rungs. The original is acked only when the broker has confirmed the copy; until
 * then it stays unacked, never requeued, and the worker has gone on to other messages.
 */
final class RetryCopies {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Unsent(Job job, HoldStore.Retry retry, Outcome outcome) {}

    private final Plan plan;
    private final Publisher publisher;
    private final SubscriptionMeters meters;
    private final Runnable redeclare;
    private final Queue<Unsent> unsent = new ConcurrentLinkedQueue<>();
    private final AtomicInteger outstanding = new AtomicInteger();
    private final Backoff backoff = new Backoff(Duration.ofMillis(300), Duration.ofSeconds(2));
    private final Loop loop;

    RetryCopies(String name, Plan plan, Publisher publisher, SubscriptionMeters meters, Runnable redeclare) {
        this.plan = plan;
        this.publisher = publisher;
        this.meters = meters;
        this.redeclare = redeclare;
        this.loop = new Loop(name, this::step);
    }

    Loop loop() {
        return loop;
    }

    Optional<Throwable> failure() {
        return publisher.failure();
    }

    void send(Job job, HoldStore.Retry retry) {
        outstanding.incrementAndGet();
        publish(job, retry);
    }

    void close(Deadline deadline) {
        deadline.await(() -> outstanding.get() == 0 || publisher.failure().isPresent());
        loop.stop(deadline);
        publisher.close();
    }

    private void publish(Job job, HoldStore.Retry retry) {
        Message message = job.received().message();
        publisher.retry(message, plan.queue().name(), retry.delay(), retry.attempts(), outcome -> {
            if (outcome.kind() == Outcome.Kind.CONFIRMED) {
                meters.retried();
                job.done();
                outstanding.decrementAndGet();
            } else {
                // A return means that the rung is missing.
                redeclare.run();
                unsent.add(new Unsent(job, retry, outcome));
            }
        });
    }

    private long step() {
        int waiting = unsent.size();
        for (int i = 0; i < waiting; i++) {
            Unsent next = unsent.remove();
            if (!next.job.isLive()) {
                outstanding.decrementAndGet();
            } else if (next.outcome.kind() == Outcome.Kind.REJECTED) {
                park(next);
            } else {
                publish(next.job, next.retry);
            }
        }
        if (waiting == 0) {
            backoff.reset();
        }
        return Math.min(IDLE_NANOS, backoff.nextNanos());
    }

    /** No copy of it will ever be taken, as when its headers leave no room for ours. */
    private void park(Unsent copy) {
        String error = "Its copy for a retry was rejected (" + copy.outcome.detail() + ") after: " + copy.retry.error();
        try {
            copy.job.park(new Parked(
                    plan.subscriber(), copy.job.received(), ParkCause.EXHAUSTED, copy.retry.attempts(), error));
            outstanding.decrementAndGet();
        } catch (RuntimeException e) {
            unsent.add(copy);
            throw e;
        }
    }
}
