package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.runtime.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hands work to the workers, so that the jobs of one key never run side by side or out of order. A busy key makes only
 * its own jobs wait.
 */
final class Dispatcher {
    /** The waiting jobs of one key, or one job without a key, or one other task. */
    private static final class Line {
        final @Nullable String key;
        final @Nullable Runnable task;
        final Deque<Job> jobs = new ArrayDeque<>(2);

        Line(@Nullable String key, @Nullable Runnable task) {
            this.key = key;
            this.task = task;
        }
    }

    private static final Duration REST = Duration.ofSeconds(4);

    private record Resting(Line line, Deadline until) {}

    private final int batchSize;
    private final Function<Turn, List<Job>> process;

    /** The lines that are ready, running or resting. */
    private final Map<String, Line> byKey = new HashMap<>();

    private final Deque<Line> ready = new ArrayDeque<>();

    /** The lines whose first job was put off, in the order in which they become ready again. */
    private final Deque<Resting> resting = new ArrayDeque<>();

    private int running;
    private boolean closed;

    Dispatcher(int batchSize, Function<Turn, List<Job>> process) {
        this.batchSize = batchSize;
        this.process = process;
    }

    synchronized void add(Job job) {
        String key = job.waitsOnKey();
        Line line = key == null ? null : byKey.get(key);
        if (line == null) {
            line = new Line(key, null);
            if (key != null) {
                byKey.put(key, line);
            }
            offer(line);
        }
        line.jobs.add(job);
    }

    synchronized void add(Runnable task) {
        offer(new Line(null, task));
    }

    /** Forgets jobs that the broker has taken back, so that lost channels cannot pile them up behind a slow handler. */
    synchronized void dropDead() {
        Stream.concat(byKey.values().stream(), ready.stream())
                .forEach(line -> line.jobs.removeIf(job -> !job.isLive()));
        ready.removeIf(line -> line.key == null && line.task == null && line.jobs.isEmpty());
    }

    /** Waits for work and does it. Returns false once closed. */
    boolean work() throws InterruptedException {
        List<Line> lines = new ArrayList<>();
        List<Job> jobs = new ArrayList<>();
        if (!take(lines, jobs)) {
            return false;
        }
        List<Job> putOff = List.of();
        try {
            Runnable task = lines.get(0).task;
            if (task != null) {
                task.run();
            } else {
                putOff = process.apply(new Taken(lines, jobs));
            }
        } finally {
            finished(lines, putOff);
        }
        return true;
    }

    synchronized boolean isIdle() {
        return running == 0;
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }

    private synchronized boolean take(List<Line> lines, List<Job> jobs) throws InterruptedException {
        for (wakeRested(); ready.isEmpty() && !closed; wakeRested()) {
            wait(resting.isEmpty() ? 0 : resting.getFirst().until.nanosLeft() / 1_000_000 + 1);
        }
        if (closed) {
            return false;
        }
        running++;
        do {
            Line line = ready.removeFirst();
            lines.add(line);
            while (!line.jobs.isEmpty() && (jobs.isEmpty() || canAdd(jobs, line))) {
                jobs.add(line.jobs.removeFirst());
            }
        } while (!jobs.isEmpty() && !ready.isEmpty() && canAdd(jobs, ready.getFirst()));
        return true;
    }

    private boolean canAdd(List<Job> jobs, Line line) {
        return jobs.size() < batchSize
                && jobs.get(0).canBatch()
                && !line.jobs.isEmpty()
                && line.jobs.getFirst().canBatch();
    }

    private synchronized void finished(List<Line> lines, List<Job> putOff) {
        running--;
        Set<Line> tired = new LinkedHashSet<>();
        for (int i = putOff.size() - 1; i >= 0; i--) {
            String key = putOff.get(i).waitsOnKey();
            Line line = key == null ? new Line(null, null) : requireNonNull(byKey.get(key));
            line.jobs.addFirst(putOff.get(i));
            tired.add(line);
        }
        tired.forEach(line -> resting.add(new Resting(line, Deadline.after(REST))));
        lines.stream().filter(line -> !tired.contains(line)).forEach(this::release);
        if (!tired.isEmpty()) {
            // The idle workers must now wait with a time limit.
            notifyAll();
        }
    }

    private void release(Line line) {
        if (line.jobs.isEmpty()) {
            byKey.remove(line.key);
        } else {
            offer(line);
        }
    }

    private void wakeRested() {
        while (!resting.isEmpty() && resting.getFirst().until.hasPassed()) {
            offer(resting.removeFirst().line);
        }
    }

    private void offer(Line line) {
        ready.add(line);
        notify();
    }

    /** A worker's turn. Its list of lines is the one that is finished afterwards. */
    private final class Taken implements Turn {
        private final List<Line> lines;
        private List<Job> jobs;

        Taken(List<Line> lines, List<Job> jobs) {
            this.lines = lines;
            this.jobs = jobs;
        }

        @Override
        public List<Job> jobs() {
            return jobs;
        }

        @Override
        public boolean handOver(Predicate<Job> mayFollow, Handover handover) throws Exception {
            boolean sameLine;
            Line next;
            Job successor;
            synchronized (Dispatcher.this) {
                sameLine = ready.isEmpty();
                next = sameLine ? lines.get(0) : ready.getFirst();
                if (closed || next.jobs.isEmpty() || !mayFollow.test(next.jobs.getFirst())) {
                    return false;
                }
                ready.pollFirst();
                successor = next.jobs.removeFirst();
            }
            try {
                handover.run(successor);
            } catch (Throwable e) {
                synchronized (Dispatcher.this) {
                    next.jobs.addFirst(successor);
                    if (!sameLine) {
                        ready.addFirst(next);
                        Dispatcher.this.notify();
                    }
                }
                throw e;
            }
            jobs = List.of(successor);
            if (!sameLine) {
                synchronized (Dispatcher.this) {
                    release(lines.set(0, next));
                }
            }
            return true;
        }
    }
}
