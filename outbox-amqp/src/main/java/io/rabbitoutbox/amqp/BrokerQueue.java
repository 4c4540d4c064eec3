package io.rabbitoutbox.amqp;

import io.rabbitoutbox.internal.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** One of the queues that go with a work queue or an exchange. It need not exist. */
public final class BrokerQueue {
    /** What a queue is for. */
    public enum Role {
        /** Consumers take messages from it. */
        WORK,
        /** Messages wait in it for a fixed time, as retries or as delayed messages. */
        RUNG,
        /** Retries whose delay has passed. */
        DUE,
        /** What the broker removed from another queue. */
        DEAD,
        /** What an exchange could not route. */
        CAPTURE
    }

    private final String name;
    private final Role role;

    private BrokerQueue(String name, Role role) {
        this.name = name;
        this.role = role;
    }

    /** A work queue, and then the rungs, the due queue and the dead queue that a subscription gives it. */
    public static List<BrokerQueue> ofQueue(String queue, Collection<Duration> retryDelays) {
        List<BrokerQueue> all = new ArrayList<>();
        all.add(new BrokerQueue(queue, Role.WORK));
        retryDelays.forEach(delay -> all.add(new BrokerQueue(Names.retryRung(queue, delay), Role.RUNG)));
        all.add(new BrokerQueue(Names.due(queue), Role.DUE));
        all.add(new BrokerQueue(Names.dead(queue), Role.DEAD));
        return List.copyOf(all);
    }

    /** The capture queue of an exchange, and then its delay rungs and the capture queue's dead queue. */
    public static List<BrokerQueue> ofExchange(String exchange, Collection<Duration> delays) {
        List<BrokerQueue> all = new ArrayList<>();
        all.add(new BrokerQueue(Names.capture(exchange), Role.CAPTURE));
        delays.forEach(delay -> all.add(new BrokerQueue(Names.delayRung(exchange, delay), Role.RUNG)));
        all.add(new BrokerQueue(Names.dead(Names.capture(exchange)), Role.DEAD));
        return List.copyOf(all);
    }

    /** Its name in the broker. */
    public String name() {
        return name;
    }

    /** What it is for. */
    public Role role() {
        return role;
    }

    @Override
    public String toString() {
        return "queue " + Text.quote(name);
    }
}
