package io.rabbitoutbox.subscription.handle;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs an attempt on a thread of its own, so that its worker can give it up and go on. */
final class TimeLimit {
    private final Duration limit;
    private final HandlerWatch watch;
    private final Executor threads;

    /** The threads are real under any scheduler, since a worker blocks until its attempt has run. */
    TimeLimit(String subscription, Duration limit, HandlerWatch watch) {
        this.limit = limit;
        this.watch = watch;
        this.threads = ThreadScheduler.SHARED.executor("outbox-" + subscription + "-handler", Duration.ZERO);
    }

    Attempt.Result run(Attempt attempt) {
        FutureTask<Attempt.Result> task = new FutureTask<>(() -> watch.run(attempt));
        CompletableFuture<Boolean> threadIsFree = new CompletableFuture<>();
        threads.execute(() -> {
            task.run();
            threadIsFree.complete(true);
        });
        for (Duration left = limit; left.toNanos() > 0; left = limit.minus(attempt.timeInHandlers())) {
            try {
                return task.get(left.toNanos(), TimeUnit.NANOSECONDS);
            } catch (TimeoutException | InterruptedException e) {
                // The waits for a connection and for the claim do not count, so some time may be left.
            } catch (ExecutionException e) {
                throw new OutboxException("An attempt failed outside its handler", e);
            }
        }
        watch.countAsAbandonedUntil(threadIsFree);
        try {
            attempt.abandon(new TimeoutException("The handler was given up after its time limit of " + Text.of(limit)));
        } finally {
            task.cancel(true);
        }
        return Attempt.Result.FAILED;
    }
}
