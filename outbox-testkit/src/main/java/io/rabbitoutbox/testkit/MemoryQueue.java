package io.rabbitoutbox.testkit;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Receiver;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/** A queue without limits. Its oldest consumer gets everything, and hands on what it has not acked when it closes. */
final class MemoryQueue {
    private final Set<Entry> unacked = new LinkedHashSet<>();
    private final Deque<Listener> listeners = new ArrayDeque<>();

    void add(Message message, int failures) {
        Entry entry = new Entry(message, failures);
        unacked.add(entry);
        if (!listeners.isEmpty()) {
            listeners.element().sink.accept(entry);
        }
    }

    Receiver consume(Consumer<Incoming> sink) {
        Listener listener = new Listener(sink);
        listeners.add(listener);
        if (listeners.size() == 1) {
            unacked.forEach(sink);
        }
        return listener;
    }

    private final class Listener implements Receiver {
        private final Consumer<Incoming> sink;

        Listener(Consumer<Incoming> sink) {
            this.sink = sink;
        }

        @Override
        public boolean isOpen() {
            return listeners.contains(this);
        }

        @Override
        public void close() {
            boolean wasActive = equals(listeners.peek());
            listeners.remove(this);
            if (wasActive && !listeners.isEmpty()) {
                unacked.forEach(listeners.element().sink);
            }
        }
    }

    private final class Entry implements Incoming {
        private final Message message;
        private final int failures;

        Entry(Message message, int failures) {
            this.message = message;
            this.failures = failures;
        }

        @Override
        public Message message() {
            return message;
        }

        @Override
        public int failures() {
            return failures;
        }

        @Override
        public boolean suspect() {
            return false;
        }

        @Override
        public ParkCause deathCause() {
            throw new IllegalStateException("The kit's queues never dead-letter");
        }

        @Override
        public boolean isLive() {
            return true;
        }

        @Override
        public void ack() {
            unacked.remove(this);
        }
    }
}
