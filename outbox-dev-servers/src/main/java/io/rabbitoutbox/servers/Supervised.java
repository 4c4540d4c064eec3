package io.rabbitoutbox.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;

/** One run of a program under {@code supervise.bash}. */
final class Supervised {
    private static final int EXIT_TIMEOUT_SECONDS = 90;
    private static final int REPORTED_CHARACTERS = 6_000;

    private final String name;
    private final Path log;
    private final Process supervisor;

    Supervised(String name, ProcessBuilder supervisor, Path log) {
        this.name = name;
        this.log = log;
        this.supervisor = Unchecked.get(supervisor.redirectErrorStream(true).redirectOutput(log.toFile())::start);
    }

    boolean isRunning() {
        return supervisor.isAlive();
    }

    /** Sends a signal and waits for the program to end. */
    void end(String signal) {
        if (!isRunning()) {
            return;
        }
        List<ProcessHandle> descendants = supervisor.descendants().toList();
        signal(signal);
        awaitExit();
        // PostgreSQL's backends leave its process group, and a busy one outlives it.
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    void signal(String signal) {
        Unchecked.run(() -> {
            supervisor.getOutputStream().write((signal + "\n").getBytes(UTF_8));
            supervisor.getOutputStream().flush();
        });
    }

    OptionalInt exitStatus() {
        return isRunning() ? OptionalInt.empty() : OptionalInt.of(supervisor.exitValue());
    }

    /** Has the supervisor send the last signal. */
    void abandon() {
        Unchecked.run(supervisor.getOutputStream()::close);
    }

    String awaitSuccess() {
        awaitExit();
        if (supervisor.exitValue() != 0) {
            throw new IllegalStateException(report("exited with status " + supervisor.exitValue()));
        }
        return output();
    }

    /** Waits until the probe passes. A failure quotes the output, because the folder is about to be deleted. */
    void awaitReady(Unchecked.Action probe) {
        try {
            Readiness.await(probe, this::isRunning);
        } catch (IllegalStateException e) {
            throw new IllegalStateException(report("did not become ready (" + e.getCause() + ")"), e);
        }
    }

    private void awaitExit() {
        if (!Unchecked.get(() -> supervisor.waitFor(EXIT_TIMEOUT_SECONDS, SECONDS))) {
            abandon();
            throw new IllegalStateException(report("did not end within " + EXIT_TIMEOUT_SECONDS + " s"));
        }
    }

    private String report(String problem) {
        String output = output();
        return name + " " + problem + ". Its output ends:\n"
                + output.substring(Math.max(0, output.length() - REPORTED_CHARACTERS));
    }

    String output() {
        return new String(Unchecked.get(() -> Files.readAllBytes(log)), UTF_8);
    }
}
