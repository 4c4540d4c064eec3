package io.rabbitoutbox.runtime;

import java.util.Arrays;
import java.util.Optional;

/** Tells a main method that has died of an exception from one that has returned. */
final class MainThread {
    private MainThread() {}

    /** Runs the action after the main thread's own handler if that thread dies, until the returned action is run. */
    static Runnable onDeath(Runnable action) {
        return find().map(main -> watch(main, action)).orElse(() -> {});
    }

    private static Runnable watch(Thread main, Runnable action) {
        Thread.UncaughtExceptionHandler earlier = main.getUncaughtExceptionHandler();
        if (earlier == null) {
            // It has just ended.
            return () -> {};
        }
        Thread.UncaughtExceptionHandler ours = (thread, failure) -> {
            try {
                earlier.uncaughtException(thread, failure);
            } finally {
                action.run();
            }
        };
        main.setUncaughtExceptionHandler(ours);
        return () -> {
            if (ours.equals(main.getUncaughtExceptionHandler())) {
                main.setUncaughtExceptionHandler(earlier);
            }
        };
    }

    private static Optional<Thread> find() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] threads = new Thread[2 * root.activeCount()];
        return Arrays.stream(threads, 0, root.enumerate(threads))
                .filter(thread -> thread.getId() == 1 || thread.getName().equals("main"))
                .findFirst();
    }
}
