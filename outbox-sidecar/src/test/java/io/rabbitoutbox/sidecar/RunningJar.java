package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** The built jar in a process of its own. */
final class RunningJar implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("Listening on (http://[\\d.:]+)\\s");

    final Process process;
    private final Path log;

    RunningJar(ProcessBuilder command, Path log) throws IOException {
        this.log = log;
        this.process =
                command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    String log() throws IOException {
        return Files.readString(log);
    }

    /** Waits until it listens. */
    Http http() throws IOException {
        Site.eventually()
                .until(() -> !process.isAlive() || LISTENING.matcher(log()).find());
        assertThat(log()).containsPattern(LISTENING);
        return new Http(
                LISTENING.matcher(log()).results().findFirst().orElseThrow().group(1));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
