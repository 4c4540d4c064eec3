package io.rabbitoutbox.subscription.receive;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Errors;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Hands messages to workers, so that those of one key never run side by side or out of order. A busy key makes only its
 * own messages wait. A worker is started when there is work for it, and ends when there is none.
 *
 * <p>Retries and holds have waited already, so they go ahead of new messages, with up to half of the workers.
 */
public final class Dispatcher {
    /** How long a message that could not be settled waits before a worker takes it again. */
    public static final Duration PAUSE = Duration.ofSeconds(4);

    /** What one worker at a time may take: the waiting messages of one key, one message without a key, or a task. */
    private static final class Sequence {
        final @Nullable String key;
        final @Nullable Runnable task;
        final boolean isRetry;
        final Deque<ReceivedMessage> messages = new ArrayDeque<>(2);

        Sequence(@Nullable String key, @Nullable Runnable task, boolean isRetry) {
            this.isRetry = isRetry;
            this.key = key;
            this.task = task;
        }
    }

    private final int concurrency;
    private final BatchLimit batchLimit;
    private final Executor threads;
    private final Executor afterPause;
    private final UnaryOperator<List<ReceivedMessage>> process;

    /** The sequences that are ready, running or paused. */
    private final Map<String, Sequence> byKey = new HashMap<>();

    private final Deque<Sequence> ready = new ArrayDeque<>();
    private final Deque<Sequence> readyRetries = new ArrayDeque<>();
    private int workers;
    private int workersOnRetries;
    private boolean lastTakenWasRetry;

    /** The workers that are in the middle of some work. The others are about to take more. */
    private final Set<Thread> busy = new HashSet<>();

    private boolean closed;

    /**
     * @param threads runs each worker, and not on the caller's thread
     * @param afterPause runs a short task after the {@link #PAUSE}
     * @param process settles messages, and returns those that it could not, in their order
     */
    public Dispatcher(
            int concurrency,
            BatchLimit batchLimit,
            Executor threads,
            Executor afterPause,
            UnaryOperator<List<ReceivedMessage>> process) {
        this.concurrency = concurrency;
        this.batchLimit = batchLimit;
        this.threads = threads;
        this.afterPause = afterPause;
        this.process = process;
    }

    public synchronized void add(ReceivedMessage message) {
        String key = message.keyToWaitFor();
        Sequence sequence = key == null ? null : byKey.get(key);
        if (sequence == null) {
            sequence = new Sequence(key, null, message.origin().failures() > 0);
            if (key != null) {
                byKey.put(key, sequence);
            }
            makeReady(sequence);
        }
        sequence.messages.add(message);
    }

    /** Runs a task on a worker, in its turn among the retries. */
    public synchronized void add(Runnable task) {
        makeReady(new Sequence(null, task, true));
    }

    /** Forgets messages that the broker has taken back, so that lost channels cannot pile them up behind a slow handler. */
    public synchronized void dropLost() {
        Stream.of(byKey.values(), ready, readyRetries)
                .flatMap(Collection::stream)
                .forEach(sequence -> sequence.messages.removeIf(message -> !message.isLive()));
        for (Deque<Sequence> line : List.of(ready, readyRetries)) {
            line.removeIf(sequence -> sequence.key == null && sequence.task == null && sequence.messages.isEmpty());
        }
    }

    /** Whether some work waits for a worker. */
    public synchronized boolean hasReady() {
        return !ready.isEmpty() || !readyRetries.isEmpty();
    }

    /** Whether work waits while all workers are busy, or the followers of busy keys leave the broker no room to deliver. */
    public synchronized boolean isBlocked(boolean consumerIsFull) {
        return hasReady()
                ? busy.size() >= concurrency
                : consumerIsFull
                        && !busy.isEmpty()
                        && byKey.values().stream().anyMatch(sequence -> !sequence.messages.isEmpty());
    }

    public synchronized boolean isIdle() {
        return busy.isEmpty();
    }

    /** Starts no more work, and waits until the deadline for what is running, except for a handler that calls this. */
    public void close(Deadline deadline) {
        synchronized (this) {
            closed = true;
        }
        deadline.await(this::isIdleButForCaller);
    }

    private synchronized boolean isIdleButForCaller() {
        return busy.size() == (busy.contains(Thread.currentThread()) ? 1 : 0);
    }

    private synchronized void makeReady(Sequence sequence) {
        (sequence.isRetry ? readyRetries : ready).add(sequence);
        if (!closed && workers < concurrency && workers - busy.size() < ready.size() + readyRetries.size()) {
            workers++;
            threads.execute(this::work);
        }
    }

    private void work() {
        List<Sequence> taken = new ArrayList<>();
        for (List<ReceivedMessage> messages = take(taken); messages != null; messages = take(taken)) {
            List<ReceivedMessage> unsettled = List.of();
            try {
                Runnable task = taken.get(0).task;
                if (task != null) {
                    task.run();
                } else {
                    unsettled = process.apply(messages);
                }
            } catch (RuntimeException | Error e) {
                LoggerFactory.getLogger("io.rabbitoutbox").error("A worker failed", Errors.redacted(e));
            } finally {
                finish(taken, unsettled);
            }
        }
    }

    /** Takes the next message, with as many others as can share its batch. Null ends the worker. */
    private synchronized @Nullable List<ReceivedMessage> take(List<Sequence> taken) {
        if (closed || !hasReady()) {
            workers--;
            return null;
        }
        busy.add(Thread.currentThread());
        Deque<Sequence> line = nextLine();
        List<ReceivedMessage> messages = new ArrayList<>();
        do {
            Sequence sequence = line.removeFirst();
            taken.add(sequence);
            while (!sequence.messages.isEmpty() && (messages.isEmpty() || canAdd(messages, sequence))) {
                messages.add(sequence.messages.removeFirst());
            }
        } while (!messages.isEmpty() && !line.isEmpty() && canAdd(messages, line.getFirst()));
        return messages;
    }

    /** A single worker takes from both lines in turn. */
    private Deque<Sequence> nextLine() {
        boolean retriesHaveRoom = concurrency == 1 ? !lastTakenWasRetry : workersOnRetries < concurrency / 2;
        lastTakenWasRetry = ready.isEmpty() || (retriesHaveRoom && !readyRetries.isEmpty());
        workersOnRetries += lastTakenWasRetry ? 1 : 0;
        return lastTakenWasRetry ? readyRetries : ready;
    }

    private boolean canAdd(List<ReceivedMessage> batch, Sequence sequence) {
        return !sequence.messages.isEmpty() && batchLimit.allows(batch, sequence.messages.getFirst());
    }

    private synchronized void finish(List<Sequence> taken, List<ReceivedMessage> unsettled) {
        workersOnRetries -= taken.get(0).isRetry ? 1 : 0;
        busy.remove(Thread.currentThread());
        Set<Sequence> paused = new LinkedHashSet<>();
        for (int i = unsettled.size() - 1; i >= 0; i--) {
            String key = unsettled.get(i).keyToWaitFor();
            Sequence sequence = key == null ? new Sequence(null, null, false) : requireNonNull(byKey.get(key));
            sequence.messages.addFirst(unsettled.get(i));
            paused.add(sequence);
        }
        paused.forEach(sequence -> afterPause.execute(() -> makeReady(sequence)));
        taken.removeAll(paused);
        for (Sequence sequence : taken) {
            if (sequence.messages.isEmpty()) {
                byKey.remove(sequence.key);
            } else {
                makeReady(sequence);
            }
        }
        taken.clear();
    }
}
