package io.rabbitoutbox.systemtests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** What the process logs until this is closed. Other tests log too, so look for unique names. */
public final class Logs implements AutoCloseable {
    private static final Set<Logs> OPEN = ConcurrentHashMap.newKeySet();

    static {
        PrintStream original = System.err;
        OutputStream both = new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int from, int length) {
                original.write(bytes, from, length);
                OPEN.forEach(logs -> logs.written.write(bytes, from, length));
            }
        };
        System.setErr(new PrintStream(both, true, UTF_8));
    }

    private final ByteArrayOutputStream written = new ByteArrayOutputStream();

    private Logs() {}

    public static Logs capture() {
        Logs logs = new Logs();
        OPEN.add(logs);
        return logs;
    }

    /** The entries that have this text, each with its stack trace. */
    public List<String> about(String text) {
        return Stream.of(written.toString(UTF_8).split("\n(?=\\d+ \\[)"))
                .filter(entry -> entry.contains(text))
                .toList();
    }

    @Override
    public void close() {
        OPEN.remove(this);
    }
}
