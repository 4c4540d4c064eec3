package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.broker.Scheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** One instance's background work, of which the test runs a piece at a time. */
final class ModelScheduler implements Scheduler {
    private final List<ModelTask> tasks = new ArrayList<>();
    private final Deque<Runnable> workers = new ArrayDeque<>();
    private long now;

    /** Runs a worker, or else lets a second pass and runs the loops that are due. Says whether it found any work. */
    boolean step() {
        if (!workers.isEmpty()) {
            workers.remove().run();
            return true;
        }
        now += TimeUnit.SECONDS.toNanos(1);
        for (ModelTask task : List.copyOf(tasks)) {
            task.runIfDue();
        }
        return !workers.isEmpty() || tasks.stream().anyMatch(task -> task.dueAt <= now);
    }

    @Override
    public Runnable keepAlive(Client client) {
        for (int steps = 0; !client.health().get().isUp(); steps++) {
            if (steps == 10) {
                throw new AssertionError(client.health().get());
            }
            step();
        }
        return () -> {};
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public Task task(String name, LongSupplier pass) {
        ModelTask task = new ModelTask(pass);
        tasks.add(task);
        return task;
    }

    @Override
    public Executor executor(String name, Duration delay) {
        return workers::add;
    }

    @Override
    public boolean await(long nanos, BooleanSupplier condition) {
        return condition.getAsBoolean();
    }

    private final class ModelTask implements Task {
        private final LongSupplier pass;
        private long dueAt = Long.MAX_VALUE;

        ModelTask(LongSupplier pass) {
            this.pass = pass;
        }

        void runIfDue() {
            if (dueAt <= now) {
                dueAt = Long.MAX_VALUE;
                long wait = pass.getAsLong();
                dueAt = Math.min(dueAt, wait == Long.MAX_VALUE ? wait : now + wait);
            }
        }

        @Override
        public void wake() {
            dueAt = now;
        }

        @Override
        public void cancel() {
            tasks.remove(this);
        }

        @Override
        public boolean isBusy() {
            return false;
        }
    }
}
