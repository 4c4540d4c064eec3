package io.rabbitoutbox.systemtests.crash;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The files through which a run talks with its processes. They work whatever server or link is down. */
record RunFolder(Path path) {
    static RunFolder create(Path parent) throws IOException {
        return new RunFolder(Files.createTempDirectory(Files.createDirectories(parent.toAbsolutePath()), "run"));
    }

    /** The run's name, which no other has. */
    String run() {
        return path.getFileName().toString();
    }

    Journal<History.Transaction> transactions(int process) {
        return new Journal<>(path.resolve(process + ".transactions"), History.Transaction.class);
    }

    Journal<Vitals> vitals(int process) {
        return new Journal<>(path.resolve(process + ".vitals"), Vitals.class);
    }

    Path log(Role role, int process) {
        return path.resolve(process + "." + role.name().toLowerCase(Locale.ROOT) + ".log");
    }

    /** How many messages each writer should have committed by now. */
    long quota() throws IOException {
        return Long.parseLong(Files.readString(path.resolve("quota")));
    }

    void setQuota(long messages) throws IOException {
        Path next = Files.writeString(path.resolve("quota.next"), Long.toString(messages));
        Files.move(next, path.resolve("quota"), ATOMIC_MOVE);
    }

    /** Whether the handlers of {@link Flow#ORDERED} must wait. */
    boolean isStalled() {
        return path.resolve("stalled").toFile().exists();
    }

    AutoCloseable stall() throws IOException {
        Path flag = Files.createFile(path.resolve("stalled"));
        return () -> Files.delete(flag);
    }
}
