package io.rabbitoutbox.testkit;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.broker.Receiver;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;

/** A broker that is always up, and keeps its rungs on the test's timeline. */
final class MemoryBroker implements BrokerPorts {
    private final Routing routing;
    private final Timeline timeline;
    private final Scheduler scheduler;
    private boolean answering;
    private long published;

    MemoryBroker(Routing routing, Timeline timeline, Scheduler scheduler) {
        this.routing = routing;
        this.timeline = timeline;
        this.scheduler = scheduler;
    }

    /** A relay's publishes are answered, at once, only during this. Any others are lost, so their rows stay in the outbox. */
    void answerDuring(Runnable relaying) {
        answering = true;
        try {
            relaying.run();
        } finally {
            answering = false;
        }
    }

    /** How many publishes it has answered. */
    long published() {
        return published;
    }

    @Override
    public Scheduler scheduler() {
        return scheduler;
    }

    @Override
    public Declared declare(Exchange exchange) {
        routing.declare(exchange);
        return () -> true;
    }

    @Override
    public Declared declare(WorkQueue queue, boolean ordered) {
        routing.declare(queue);
        return () -> true;
    }

    @Override
    public Declared declareLadder(String queue, Collection<Duration> delays) {
        // A retry's rung is an alarm on the timeline, which needs no declaring.
        return () -> true;
    }

    @Override
    public Publisher openPublisher() {
        return new InstantPublisher();
    }

    @Override
    public Receiver receive(Source source, int prefetch, Consumer<Incoming> sink) {
        return routing.queue(source).consume(sink);
    }

    @Override
    public Optional<BrokerPorts.Depth> depth(Source source) {
        return Optional.of(routing.queue(source).depth());
    }

    private final class InstantPublisher implements Publisher {
        @Override
        public void publish(Outgoing outgoing, Consumer<Outcome> callback) {
            if (!answering) {
                return;
            }
            Message message = outgoing.message();
            Duration rung = outgoing.rung();
            if (!routing.exists(message.exchange(), rung)) {
                String missing = "no exchange " + Text.quote(message.exchange())
                        + (rung == null ? "" : " with the delay " + Text.of(rung));
                answer(
                        callback,
                        Outcome.Kind.REJECTED,
                        missing + " has been declared, or given to the kit's acceptAll");
            } else if (rung != null) {
                timeline.after(rung, () -> routing.route(message));
                answer(callback, Outcome.Kind.CONFIRMED, "");
            } else if (routing.route(message)) {
                answer(callback, Outcome.Kind.CONFIRMED, "");
            } else {
                answer(callback, Outcome.Kind.RETURNED, "no queue in the test is bound for it");
            }
        }

        @Override
        public void retry(Message message, String queue, Duration delay, int failures, Consumer<Outcome> callback) {
            timeline.after(
                    delay,
                    () -> routing.queue(new Source(Source.Kind.DUE, queue)).add(message, failures));
            answer(callback, Outcome.Kind.CONFIRMED, "");
        }

        @Override
        public boolean isConnected() {
            return true;
        }

        @Override
        public Optional<Throwable> failure() {
            return Optional.empty();
        }

        @Override
        public void close() {
            // Nothing is ever outstanding.
        }

        private void answer(Consumer<Outcome> callback, Outcome.Kind kind, String detail) {
            published++;
            callback.accept(new Outcome(kind, detail, 0, 0));
        }
    }
}
