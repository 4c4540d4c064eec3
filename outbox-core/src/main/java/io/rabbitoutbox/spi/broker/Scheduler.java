package io.rabbitoutbox.spi.broker;

import io.rabbitoutbox.Health;
import io.rabbitoutbox.spi.store.StorePorts;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs background work and tells its time. Work may block without holding up other work, and it interrupts none. */
public interface Scheduler {
    /** Work that is repeated. Its passes never overlap. */
    interface Task {
        /** Asks for a pass soon, without blocking. The request is remembered while a pass runs. */
        void wake();

        /** Allows no further pass. */
        void cancel();

        /** Whether a thread other than the caller's is in a pass. */
        boolean isBusy();
    }

    /**
     * A started relay or subscription.
     *
     * @param subscription null for a relay, as is the queue
     */
    record Client(
            StorePorts store,
            @Nullable String subscription,
            @Nullable String queue,
            Supplier<Health> health) {}

    /** Keeps the work going, and with it the JVM, until the returned action is first run or the main thread dies. */
    Runnable keepAlive(Client client);

    /** Is told why an attempt at a subscription's messages failed. The subscription deals with the failure itself. */
    default void attemptFailed(String subscription, Throwable failure) {}

    /** The monotonic time, as from {@link System#nanoTime}. */
    long nanoTime();

    /** Makes a task that first runs when it is woken. Each pass returns the nanoseconds until the next, and never throws. */
    Task task(String name, LongSupplier pass);

    /** Runs each piece of work once, after the delay, and never inside the call that hands it over. */
    Executor executor(String name, Duration delay);

    /** Waits for background work to make the condition true, at most for the given time, and says whether it is. */
    boolean await(long nanos, BooleanSupplier condition);
}
