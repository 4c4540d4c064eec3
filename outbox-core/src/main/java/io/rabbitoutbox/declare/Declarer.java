package io.rabbitoutbox.declare;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.spi.broker.Scheduler;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/**
 * Keeps the topology of one relay or subscription declared. Declaring writes to the broker's metadata store, so this
 * mostly only checks. It declares at the start, when a check fails, when it is asked to after an error, and in a slow
 * sweep for what no check can see, such as one binding that was removed.
 */
public final class Declarer {
    /** The longest pause between two checks. */
    public static final Duration CHECK_PERIOD = Duration.ofSeconds(3);

    private static final long SWEEP_NANOS = Duration.ofSeconds(30).toNanos();
    private static final long MIN_GAP_NANOS = Duration.ofMillis(250).toNanos();
    private static final Declared NOT_DECLARED = () -> false;

    private final Scheduler scheduler;
    private final List<Supplier<Declared>> declarations;
    private final Declared[] results;
    private final Loop loop;
    private long declaredAllAt;
    private volatile boolean declared;
    private volatile boolean answered;
    private volatile boolean requested = true;

    public Declarer(Scheduler scheduler, String name, List<Supplier<Declared>> declarations) {
        this.scheduler = scheduler;
        this.declarations = declarations;
        this.results = new Declared[declarations.size()];
        this.declaredAllAt = scheduler.nanoTime() - MIN_GAP_NANOS;
        this.loop = new Loop(scheduler, name, this::step);
    }

    public Loop loop() {
        return loop;
    }

    /** Whether everything has been declared at least once. */
    public boolean isDeclared() {
        return declared;
    }

    /** Whether the broker has answered every declaration at least once, if only with a refusal. */
    public boolean isAnswered() {
        return answered;
    }

    /** Asks for everything to be declared again soon, because an error suggests that something is missing. */
    public void redeclare() {
        requested = true;
        loop.wake();
    }

    private long step() {
        long age = scheduler.nanoTime() - declaredAllAt;
        if (requested && age < MIN_GAP_NANOS && loop.failure().isEmpty()) {
            return MIN_GAP_NANOS - age;
        }
        if (requested || age >= SWEEP_NANOS) {
            requested = false;
            declaredAllAt = scheduler.nanoTime();
            Arrays.fill(results, NOT_DECLARED);
        }
        declareWhatIsNotIntact();
        // The pause varies, so that subscriptions which started together do not all need a thread at the same moment.
        long longest = CHECK_PERIOD.toNanos();
        return ThreadLocalRandom.current().nextLong(longest * 2 / 3, longest);
    }

    private void declareWhatIsNotIntact() {
        SetupException refused = null;
        for (int i = 0; i < results.length; i++) {
            try {
                if (!results[i].isIntact()) {
                    // A declaration that fails halfway must be repeated, even if all its names then exist.
                    results[i] = NOT_DECLARED;
                    results[i] = declarations.get(i).get();
                }
            } catch (SetupException e) {
                // One refusal must not leave the rest undeclared.
                refused = refused == null ? e : refused;
            }
        }
        answered = true;
        if (refused != null) {
            throw refused;
        }
        declared = true;
    }
}
