package io.rabbitoutbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The harness's end of a {@link Child}. The process starts on first use, and again after a failed run. */
final class Jvm implements AutoCloseable {
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    /** The repository. */
    static final Path ROOT = Path.of(System.getProperty("root", "."));

    private final List<String> command = new ArrayList<>();
    private @Nullable Process process;

    Jvm(Path module, String heap, List<String> options) throws IOException {
        String classPath = module.resolve("target/classes")
                + File.pathSeparator
                + Files.readString(module.resolve("target/classpath")).strip();
        command.addAll(List.of(
                JAVA,
                "-Droot=" + ROOT,
                "-Xmx" + heap,
                "-XX:+ExitOnOutOfMemoryError",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"));
        command.addAll(options);
        command.addAll(List.of("-cp", classPath, Child.class.getName()));
    }

    /** The result of a run, or nothing if it failed; the child has then said why. */
    Optional<Settings> run(Settings settings) throws IOException {
        if (process == null) {
            process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        }
        process.outputWriter(UTF_8).append(settings.line()).append('\n').flush();
        BufferedReader output = process.inputReader(UTF_8);
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.startsWith(Child.ANSWER)) {
                return Optional.of(Settings.parse(line));
            }
            System.err.println(line);
        }
        process = null;
        return Optional.empty();
    }

    /** Lets the child exit by itself, so that a flight recording is written. */
    @Override
    public void close() throws IOException, InterruptedException {
        if (process != null) {
            process.getOutputStream().close();
            process.waitFor();
        }
    }
}
