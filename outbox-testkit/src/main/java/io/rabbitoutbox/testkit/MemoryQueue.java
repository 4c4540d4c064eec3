package io.rabbitoutbox.testkit;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Receiver;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A queue without limits, which delivers only when it is told to. Its oldest consumer gets everything, and what that has
 * not acked when it closes goes to the next.
 */
final class MemoryQueue {
    private final Set<Entry> unacked = new LinkedHashSet<>();
    private final Deque<Listener> listeners = new ArrayDeque<>();

    void add(Message message, int failures) {
        unacked.add(new Entry(message, failures));
    }

    void clear() {
        unacked.clear();
    }

    Receiver consume(Consumer<Incoming> sink) {
        Listener listener = new Listener(sink);
        listeners.add(listener);
        return listener;
    }

    /** Passes on what the active consumer does not have yet. The action is run after the ack of each. */
    void deliver(Runnable afterAck) {
        Listener active = listeners.peek();
        for (Entry entry : List.copyOf(unacked)) {
            if (active != null && !active.equals(entry.holder)) {
                entry.holder = active;
                entry.whenAcked = afterAck;
                active.sink.accept(entry);
            }
        }
    }

    BrokerPorts.Depth depth() {
        long waiting = unacked.stream().filter(entry -> !entry.isLive()).count();
        return new BrokerPorts.Depth(waiting, listeners.size());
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
        public void whenLost(Runnable action) {
            // Only its owner ever closes it.
        }

        @Override
        public void close() {
            listeners.remove(this);
        }
    }

    private final class Entry implements Incoming {
        private final Message message;
        private final int failures;
        private @Nullable Listener holder;
        private Runnable whenAcked = () -> {};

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
            return holder != null && holder.isOpen();
        }

        @Override
        public void ack() {
            unacked.remove(this);
            whenAcked.run();
        }

        @Override
        public void whenAcked(Runnable action) {
            Runnable ours = whenAcked;
            whenAcked = () -> {
                action.run();
                ours.run();
            };
        }
    }
}
