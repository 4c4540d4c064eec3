package io.rabbitoutbox.testkit;

import io.rabbitoutbox.spi.broker.Scheduler;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * Runs the library's background work on the test's thread, and only when it is told to. Its clock paces polls and
 * leases, and has nothing to do with the {@link Timeline}, by which messages come due.
 */
final class ManualScheduler implements Scheduler {
    /** This is longer than any poll waits and than a lease lasts. */
    private static final long SKIP_NANOS = TimeUnit.HOURS.toNanos(1);

    /** This is longer than a relay waits for the commit of an enqueue, and far shorter than a lease. */
    private static final long MOMENT_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final int MAX_SKIPS = 5;

    private record Work(long dueAt, Runnable action) {}

    private final Function<Client, Runnable> onStart;
    private final List<ManualTask> tasks = new CopyOnWriteArrayList<>();
    private final Queue<Work> work = new ConcurrentLinkedQueue<>();
    private final AtomicLong now = new AtomicLong();
    private final Consumer<Runnable> aroundTasks;
    private final Accidents accidents;

    /**
     * @param onStart is told of each started client, and returns what to run when that is closed
     * @param aroundTasks is given each run of the repeated tasks to carry out
     */
    ManualScheduler(Function<Client, Runnable> onStart, Consumer<Runnable> aroundTasks, Accidents accidents) {
        this.accidents = accidents;
        this.onStart = onStart;
        this.aroundTasks = aroundTasks;
    }

    /** Lets the client declare its queues and open its consumers before its start returns. */
    @Override
    public Runnable keepAlive(Client client) {
        Runnable onClose = onStart.apply(client);
        await(Long.MAX_VALUE, () -> client.health().get().isUp());
        return onClose;
    }

    @Override
    public void attemptFailed(String subscription, Throwable failure) {
        accidents.attemptFailed(subscription, failure);
    }

    @Override
    public long nanoTime() {
        return now.get();
    }

    @Override
    public Task task(String name, LongSupplier pass) {
        ManualTask task = new ManualTask(pass);
        tasks.add(task);
        return task;
    }

    @Override
    public Executor executor(String name, Duration delay) {
        return action -> work.add(new Work(now.get() + delay.toNanos(), action));
    }

    /** Runs no handlers. It is synchronized because an application may close its clients side by side. */
    @Override
    public synchronized boolean await(long nanos, BooleanSupplier condition) {
        for (int skips = 0; skips < MAX_SKIPS && !condition.getAsBoolean(); skips++) {
            runTasks(skips > 0);
        }
        return condition.getAsBoolean();
    }

    /**
     * Runs the repeated tasks until none is due. If it skips ahead first, every poll is due. A relay then also finds its
     * lease lapsed, takes it again and reads the tables afresh, so it sees the due times that the kit has moved. A moment
     * then passes, because the short wait that a task starts on being woken would never end on a clock that stands still.
     */
    synchronized void runTasks(boolean skipAhead) {
        if (skipAhead) {
            now.addAndGet(SKIP_NANOS);
        } else if (firstDue().isEmpty()) {
            return;
        }
        aroundTasks.accept(() -> {
            runDueTasks();
            if (skipAhead) {
                now.addAndGet(MOMENT_NANOS);
                runDueTasks();
            }
        });
    }

    /** Runs the due work that is not repeated, which is that of the subscriptions' workers. Says whether there was any. */
    boolean runWorkers() {
        List<Work> due = work.stream().filter(next -> next.dueAt <= now.get()).toList();
        for (Work next : due) {
            work.remove(next);
            next.action.run();
        }
        return !due.isEmpty();
    }

    private void runDueTasks() {
        for (Optional<ManualTask> next = firstDue(); next.isPresent(); next = firstDue()) {
            next.get().run();
        }
    }

    private Optional<ManualTask> firstDue() {
        return tasks.stream()
                .filter(task -> !task.running && task.dueAt.get() <= now.get())
                .min(Comparator.comparingLong(task -> task.dueAt.get()));
    }

    private final class ManualTask implements Task {
        private final LongSupplier pass;
        private final AtomicLong dueAt = new AtomicLong(Long.MAX_VALUE);
        private boolean running;

        ManualTask(LongSupplier pass) {
            this.pass = pass;
        }

        @Override
        public void wake() {
            dueAt.accumulateAndGet(now.get(), Math::min);
        }

        @Override
        public void cancel() {
            tasks.remove(this);
        }

        @Override
        public boolean isBusy() {
            return false;
        }

        void run() {
            running = true;
            dueAt.set(Long.MAX_VALUE);
            long wait = pass.getAsLong();
            running = false;
            if (wait < Long.MAX_VALUE - now.get()) {
                dueAt.accumulateAndGet(now.get() + wait, Math::min);
            }
        }
    }
}
