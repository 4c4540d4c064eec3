package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.sql.Proxies;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Incoming;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A queue with a single active consumer, whose unacked messages return in order when the channel is lost. */
final class ModelQueue {
    private final Deque<Message> ready = new ArrayDeque<>();
    private final Deque<Delivered> unacked = new ArrayDeque<>();
    private final List<Consumer<Incoming>> consumers = new ArrayList<>();
    private final List<ModelScheduler> instances = new ArrayList<>();
    private final BooleanSupplier acksGetLost;
    private int active;
    private int channel;

    ModelQueue(BooleanSupplier acksGetLost) {
        this.acksGetLost = acksGetLost;
    }

    /** The broker for a subscription on this queue. An ordered one publishes nothing, and declaring has no effect. */
    Broker broker() {
        ModelScheduler scheduler = new ModelScheduler();
        instances.add(scheduler);
        BrokerPorts ports = Proxies.of(BrokerPorts.class, (proxy, method, arguments) -> {
            if (method.getName().equals("scheduler")) {
                return scheduler;
            } else if (method.getName().equals("depth")) {
                return Optional.of(new BrokerPorts.Depth(ready.size(), consumers.size()));
            } else if (method.getName().equals("receive") && ((Source) arguments[0]).kind() == Source.Kind.WORK) {
                @SuppressWarnings("unchecked") // By the method's signature.
                Consumer<Incoming> sink = (Consumer<Incoming>) arguments[2];
                consumers.add(sink);
            }
            return Proxies.of(method.getReturnType(), (part, asked, values) -> switch (asked.getName()) {
                case "isOpen", "isIntact" -> true;
                case "needsRenewal" -> false;
                case "failure" -> Optional.empty();
                default -> null;
            });
        });
        return Proxies.of(Broker.class, (proxy, method, arguments) -> ports);
    }

    /** Lets an instance do one piece of work, and says whether it found any. */
    boolean step(int instance) {
        return instances.get(instance).step();
    }

    void add(Message message) {
        ready.add(message);
    }

    boolean isEmpty() {
        return ready.isEmpty() && unacked.isEmpty();
    }

    void deliver() {
        if (!ready.isEmpty()) {
            unacked.add(new Delivered(ready.remove()));
            consumers.get(active).accept(unacked.getLast());
        }
    }

    void loseChannel(int nextActive) {
        channel++;
        active = nextActive;
        while (!unacked.isEmpty()) {
            ready.addFirst(unacked.removeLast().message);
        }
    }

    private final class Delivered implements Incoming {
        private final Message message;
        private final int deliveredOn = channel;
        private Runnable whenAcked;

        Delivered(Message message) {
            this.message = message;
        }

        @Override
        public Message message() {
            return message;
        }

        @Override
        public int failures() {
            return 0;
        }

        @Override
        public boolean suspect() {
            return false;
        }

        @Override
        public ParkCause deathCause() {
            return ParkCause.DEAD_LETTERED;
        }

        @Override
        public boolean isLive() {
            return deliveredOn == channel;
        }

        @Override
        public void whenAcked(Runnable action) {
            whenAcked = action;
        }

        @Override
        public void ack() {
            whenAcked.run();
            if (!acksGetLost.getAsBoolean()) {
                unacked.remove(this);
            }
        }
    }
}
