package io.rabbitoutbox.systemtests.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.rabbitoutbox.Codec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A file of JSON lines from one process. Nothing is buffered, so what was appended survives a kill. */
final class Journal<T> {
    private final Path file;
    private final Codec<T> codec;

    Journal(Path file, Class<T> type) {
        this.file = file;
        this.codec = Codec.json(type);
    }

    synchronized void append(T entry) {
        try {
            Files.writeString(file, new String(codec.encode(entry), UTF_8) + "\n", CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Leaves out a last line that is unfinished. */
    List<T> read() {
        List<T> entries = new ArrayList<>();
        try {
            String text = Files.exists(file) ? Files.readString(file) : "";
            for (String line :
                    text.substring(0, text.lastIndexOf('\n') + 1).lines().toList()) {
                entries.add(codec.decode(line.getBytes(UTF_8)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return entries;
    }
}
