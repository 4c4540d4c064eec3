package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.Outbox;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** The threads of a writer process: seeded transactions that overlap on their keys, at a steady rate up to the quota. */
final class Traffic {
    static final int THREADS = 3;

    private static final int KEYS = 300;
    private static final int MAX_NOTES = 20;

    private final Member.Settings settings;
    private final RunFolder folder;
    private final Writer writer;
    private final AtomicLong committed;

    Traffic(Member.Settings settings, RunFolder folder, DataSource pool, Outbox outbox) throws SQLException {
        this.settings = settings;
        this.folder = folder;
        this.writer = new Writer(folder, settings.seat(), settings.process(), pool, outbox);
        this.committed = new AtomicLong(new Books(pool).messagesOf(settings.seat()));
    }

    void start() {
        SplittableRandom seeds = new SplittableRandom(settings.scenario().seed() + settings.process());
        for (int i = 0; i < THREADS; i++) {
            SplittableRandom random = seeds.split();
            new Thread(() -> writeForEver(random), "writer-" + i).start();
        }
    }

    private void writeForEver(SplittableRandom random) {
        Scenario scenario = settings.scenario();
        long nanosPerNote = 1_000_000_000L * THREADS * scenario.writers() / scenario.rate();
        try {
            while (true) {
                long start = System.nanoTime();
                int size = random.nextInt(1, MAX_NOTES + 1);
                if (committed.get() < folder.quota()) {
                    List<Note> drafts =
                            Stream.generate(() -> draft(random)).limit(size).toList();
                    if (writer.write(drafts, ending(random)).outcome() == History.Outcome.COMMITTED) {
                        committed.addAndGet(size);
                    }
                }
                TimeUnit.NANOSECONDS.sleep(start + size * nanosPerNote - System.nanoTime());
            }
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Writer.Ending ending(SplittableRandom random) {
        int percent = random.nextInt(100);
        return percent < 5 ? Writer.Ending.ROLL_BACK : percent < 7 ? Writer.Ending.COMMIT_LATE : Writer.Ending.COMMIT;
    }

    private static Note draft(SplittableRandom random) {
        int quarter = random.nextInt(4);
        Flow flow = quarter == 0 ? Flow.ORDERED : quarter == 1 ? Flow.UNORDERED : Flow.BATCHED;
        // Squared, so that some keys are hot.
        String key = flow.isOrdered() ? flow + "-" + (int) (KEYS * Math.pow(random.nextDouble(), 2)) : null;
        return new Note(0, flow, key, nature(flow, random.nextInt(4000)));
    }

    private static Note.Nature nature(Flow flow, int draw) {
        if (draw < 2) {
            return Note.Nature.MENDABLE;
        } else if (draw < 10) {
            return Note.Nature.FAILS_TWICE;
        } else if (draw < 40) {
            return Note.Nature.FAILS_ONCE;
        } else if (draw < 60) {
            return Note.Nature.LARGE;
        } else if (flow.isOrdered() || draw >= 224) {
            return Note.Nature.PLAIN;
        }
        return draw < 64 ? Note.Nature.POISON : draw < 144 ? Note.Nature.DELAYED : Note.Nature.SCHEDULED;
    }
}
