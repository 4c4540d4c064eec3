package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.logging.Printable;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** A value that is read from its files at each use. While they are unusable, as during a rotation, the last value stays in use. */
final class RereadValue<T> implements Supplier<T> {
    private final String origin;
    private final Supplier<T> read;
    private T last;
    private boolean warned;

    /** Throws IllegalArgumentException if the first reading does. */
    RereadValue(String origin, Supplier<T> read) {
        this.origin = origin;
        this.read = read;
        this.last = read.get();
    }

    @Override
    public synchronized T get() {
        try {
            last = read.get();
            warned = false;
        } catch (IllegalArgumentException e) {
            if (!warned) {
                LoggerFactory.getLogger(RereadValue.class)
                        .warn("The last value stays in use. {}", Printable.line(origin + ": " + e.getMessage()));
            }
            warned = true;
        }
        return last;
    }
}
