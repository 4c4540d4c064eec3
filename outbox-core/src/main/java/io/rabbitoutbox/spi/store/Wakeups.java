package io.rabbitoutbox.spi.store;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Hints from writers to the relays in the same process. Polling alone is correct without them. */
public final class Wakeups {
    /** Told of writes, on the writer's thread. It must not block. */
    public interface Listener {
        /** A message was written, and its transaction has committed or will probably do so soon. */
        void written(boolean committed);
    }

    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    /** Starts with no listener. */
    public Wakeups() {}

    /** Adds a listener, and returns what removes it. */
    public Runnable listen(Listener listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    /** A transaction that is still open has enqueued. */
    public void enqueued() {
        listeners.forEach(listener -> listener.written(false));
    }

    /** A transaction that enqueued has committed. */
    public void committed() {
        listeners.forEach(listener -> listener.written(true));
    }
}
