package io.rabbitoutbox.benchmarks;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The workloads that time an outbox. */
final class Producing {
    static final int PACED_PER_SECOND = 200;
    private static final int PRIMING_MESSAGES = 50;

    private final Rig rig;
    private final Producer producer;
    private final Ledger ledger;

    Producing(Rig rig, Producer producer) {
        this.rig = rig;
        this.producer = producer;
        ledger = new Ledger(rig.events, rig.size, !rig.settings.is("unordered"));
    }

    /** A stored backlog, from its first message in the queue until all of it is confirmed and marked as done. */
    Settings drain(Padding padding) throws Exception {
        storeBacklog();
        padding.addNewer();
        rig.analyze();
        producer.startRelay();
        return verified(Progress.rate("messages in the queue", rig, rig.queues::depth, producer::isSettled));
    }

    void storeBacklog() throws Exception {
        int step = rig.events.perTransaction();
        for (int from = 0; from < rig.size; from += step) {
            producer.store(IntStream.range(from, Math.min(rig.size, from + step))
                    .mapToObj(rig.events::get)
                    .toList());
        }
    }

    /** Sends the run's messages and empties the queues, which leaves only what the store keeps. */
    void sendAndForget() throws Exception {
        storeBacklog();
        producer.startRelay();
        Progress.await("an empty outbox", producer::isSettled);
        rig.queues.purge();
        rig.analyze();
    }

    /** Writers at full speed beside a running relay, until all has reached the queue. */
    Settings sustained() throws Exception {
        startAndPrime();
        Stopwatch stopwatch = new Stopwatch();
        write(0, n -> {});
        Progress.await("messages in the queue", rig.size, rig.queues::depth);
        Settings result = stopwatch.rate(rig.size);
        Progress.await("an empty outbox", producer::isSettled);
        return verified(result);
    }

    /** Our writers at full speed, with no relay. */
    Settings writersAlone() throws Exception {
        Stopwatch stopwatch = new Stopwatch();
        write(0, n -> {});
        Settings result = stopwatch.rate(rig.size);
        rig.expect(rig.size, "orders");
        rig.expect(rig.size, "outbox_message");
        return result;
    }

    /** Paced writers, from the return of each commit to the message's receipt by a plain consumer. */
    Settings latency() throws Exception {
        startAndPrime();
        AtomicLongArray committed = new AtomicLongArray(rig.size);
        AtomicLongArray received = new AtomicLongArray(rig.size);
        rig.queues.receive(1000, n -> {
            if (n < rig.size) {
                received.compareAndSet(n, 0, System.nanoTime());
                ledger.note(n);
            }
        });
        Stopwatch stopwatch = new Stopwatch();
        write(1_000_000_000 / PACED_PER_SECOND, n -> committed.set(n, System.nanoTime()));
        Settings costs = stopwatch.costs(rig.size);
        Progress.await("messages received", rig.size, ledger::distinct);
        Progress.await("an empty outbox", producer::isSettled);
        double[] millis = IntStream.range(0, rig.size)
                .mapToDouble(n -> (received.get(n) - committed.get(n)) / 1e6)
                .sorted()
                .toArray();
        return costs.with("p50_ms", millis[rig.size / 2])
                .with("p99_ms", millis[(int) (rig.size * 0.99)])
                .with("duplicates", ledger.verify());
    }

    /** The time from the start of a write until its message arrives, after as many quiet seconds as the size. */
    Settings afterQuiet() throws Exception {
        startAndPrime();
        CompletableFuture<Long> received = new CompletableFuture<>();
        rig.queues.receive(1, n -> received.complete(System.nanoTime()));
        TimeUnit.SECONDS.sleep(rig.size);
        long started = System.nanoTime();
        producer.write(rig.events.get(0));
        return Settings.parse("first_ms=" + (received.get(1, TimeUnit.MINUTES) - started) / 1e6);
    }

    /** The statements that PostgreSQL counts in as many seconds as the size, once the relay has had time to calm. */
    Settings idle() throws Exception {
        startAndPrime();
        rig.execute("CREATE EXTENSION IF NOT EXISTS pg_stat_statements");
        String calls = "SELECT sum(calls) FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat_statements%'"
                + " AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())";
        TimeUnit.SECONDS.sleep(rig.size);
        long before = rig.number(calls);
        TimeUnit.SECONDS.sleep(rig.size);
        return Settings.parse("statements/s=" + (rig.number(calls) - before) / (double) rig.size);
    }

    /** Sends a few messages outside the run's numbers, to be sure that the relay has finished starting. */
    private void startAndPrime() throws Exception {
        producer.startRelay();
        for (int i = 0; i < PRIMING_MESSAGES; i++) {
            producer.write(rig.events.get(rig.size + i));
        }
        Progress.await("the first messages", PRIMING_MESSAGES, rig.queues::depth);
        Progress.await("an empty outbox", producer::isSettled);
        rig.queues.purge();
    }

    /** Each key has one writer, so its commit order is that of its numbers. A pace is kept against the clock. */
    private void write(long nanosApart, IntConsumer committed) throws Exception {
        int writers = rig.settings.number("writers", 8);
        long started = System.nanoTime();
        List<Callable<Boolean>> tasks = IntStream.range(0, writers)
                .<Callable<Boolean>>mapToObj(writer -> () -> {
                    for (int n = 0; n < rig.size; n++) {
                        int key = rig.events.keyOf(n);
                        if ((key < 0 ? n : key) % writers == writer) {
                            while (System.nanoTime() - started < n * nanosApart) {
                                LockSupport.parkNanos(started + n * nanosApart - System.nanoTime());
                            }
                            producer.write(rig.events.get(n));
                            committed.accept(n);
                        }
                    }
                    return true;
                })
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(writers, task -> new Thread(task, "writer"));
        try {
            for (Future<Boolean> writer : threads.invokeAll(tasks)) {
                writer.get();
            }
        } finally {
            threads.shutdown();
        }
    }

    /** Reads the queues back, outside the timed part. */
    Settings verified(Settings result) throws Exception {
        if (rig.settings.is("warmUp")) {
            return result;
        }
        rig.queues.receive(rig.events.perTransaction() * 2, n -> {
            if (n < rig.size) {
                ledger.note(n);
            }
        });
        Progress.await("messages read back", rig.size, ledger::distinct);
        return result.with("duplicates", ledger.verify());
    }
}
