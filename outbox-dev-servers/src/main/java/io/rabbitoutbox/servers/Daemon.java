package io.rabbitoutbox.servers;

import java.util.function.Supplier;

/** A running server program that can be ended and started again in the same sandbox. */
final class Daemon {
    private final Sandbox sandbox;
    private final Supplier<Supervised> launch;
    private final String stopSignal;
    private final Unchecked.Action probe;
    private Supervised current;

    /** Launches the program and returns when the probe passes. */
    Daemon(Sandbox sandbox, Supplier<Supervised> launch, String stopSignal, Unchecked.Action probe) {
        this.sandbox = sandbox;
        this.launch = launch;
        this.stopSignal = stopSignal;
        this.probe = probe;
        current = launch.get();
        current.awaitReady(probe);
    }

    synchronized boolean isRunning() {
        return current.isRunning();
    }

    /** Repeats a check of the running program until it passes. */
    synchronized void await(Unchecked.Action check) {
        current.awaitReady(check);
    }

    synchronized void kill() {
        current.end("KILL");
    }

    synchronized void stop() {
        current.end(stopSignal);
    }

    synchronized void restart() {
        stop();
        current = launch.get();
        current.awaitReady(probe);
    }

    void close() {
        sandbox.close();
    }
}
