package io.rabbitoutbox.declare;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Loop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Keeps a topology declared: at the start, when something is found missing, and now and then for lost bindings. */
public final class Declarer {
    /** How often everything is declared again. */
    public static final Duration PERIOD = Duration.ofSeconds(3);

    private static final long PERIOD_NANOS = PERIOD.toNanos();
    private static final long MIN_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final List<Runnable> declarations;
    private final Loop loop;
    private long lastAt = System.nanoTime() - MIN_GAP_NANOS;
    private volatile boolean declared;
    private volatile boolean answered;
    private volatile boolean requested;

    public Declarer(String name, List<Runnable> declarations) {
        this.declarations = declarations;
        this.loop = new Loop(name, this::step);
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

    public void redeclare() {
        requested = true;
        loop.wake();
    }

    private long step() {
        long early = lastAt + MIN_GAP_NANOS - System.nanoTime();
        if (early > 0 && requested && loop.failure().isEmpty()) {
            return early;
        }
        requested = false;
        lastAt = System.nanoTime();
        SetupException refused = null;
        for (Runnable declaration : declarations) {
            try {
                declaration.run();
            } catch (SetupException e) {
                // One clash must not leave the rest undeclared.
                refused = refused == null ? e : refused;
            }
        }
        answered = true;
        if (refused != null) {
            throw refused;
        }
        declared = true;
        return PERIOD_NANOS;
    }
}
