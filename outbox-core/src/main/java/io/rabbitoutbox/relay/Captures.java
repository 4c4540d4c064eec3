package io.rabbitoutbox.relay;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.consume.Collector;
import io.rabbitoutbox.consume.QueueConsumer;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Parks the messages that exchanges capture because no binding matches them. The capture queues of the exchanges that
 * the relay declares are always consumed. That of any other exchange it publishes to, such as a subscription's, is
 * consumed only while it has messages and no other consumer.
 */
final class Captures {
    private static final int MAX_EXCHANGES = 1000;
    private static final Duration PERIOD = Duration.ofSeconds(2);

    /** A question can cost the broker a channel, so hundreds in a row would slow the publishing down. */
    private static final int CHECKS_AT_ONCE = 20;

    private static final Duration PAUSE = Duration.ofMillis(250);

    private final QueueConsumer.Owner owner;
    private final StorePorts store;
    private final Predicate<String> isUndeclared;
    private final Collector declared;
    private final Map<String, Undeclared> undeclared = new ConcurrentHashMap<>();
    private final Loop loop;

    Captures(QueueConsumer.Owner owner, StorePorts store, List<Exchange> exchanges, boolean enabled) {
        this.owner = owner;
        this.store = store;
        Set<String> ours = exchanges.stream()
                .filter(exchange -> exchange.kind() != Exchange.Kind.EXISTING && !exchange.isShared())
                .map(Exchange::name)
                .collect(Collectors.toSet());
        this.isUndeclared = name -> enabled && !name.isEmpty() && !ours.contains(name);
        List<Source> sources = exchanges.stream()
                .filter(exchange -> enabled && exchange.unroutable() == Unroutable.CAPTURE)
                .flatMap(exchange -> queuesOf(exchange.name()).stream())
                .distinct()
                .toList();
        this.declared = new Collector(owner, store, sources, Captures::parked);
        this.loop = new Loop(owner.broker().scheduler(), owner.name() + "-captures", this::checkSome);
    }

    void start() {
        declared.start();
        loop.start();
    }

    /** Is called for each confirm, on the thread of the broker's connection. */
    void published(String exchange) {
        if (!undeclared.containsKey(exchange) && isUndeclared.test(exchange) && undeclared.size() < MAX_EXCHANGES) {
            undeclared.putIfAbsent(exchange, new Undeclared(queuesOf(exchange)));
            if (undeclared.size() <= CHECKS_AT_ONCE) {
                loop.wake();
            }
        }
    }

    Optional<Throwable> failure() {
        return declared.failure();
    }

    void close(Deadline deadline) {
        declared.close(deadline);
        loop.stop(deadline);
        undeclared.values().forEach(exchange -> exchange.stopCollecting(deadline));
    }

    /** Those that have been due for longest come first. */
    private long checkSome() {
        long now = owner.broker().scheduler().nanoTime();
        List<Undeclared> due = undeclared.values().stream()
                .filter(exchange -> now - exchange.checkAt >= 0)
                .sorted(Comparator.comparingLong(exchange -> exchange.checkAt - now))
                .toList();
        due.stream().limit(CHECKS_AT_ONCE).forEach(Undeclared::check);
        return undeclared.isEmpty() ? Loop.UNTIL_WOKEN : (due.size() > CHECKS_AT_ONCE ? PAUSE : PERIOD).toNanos();
    }

    private static List<Source> queuesOf(String exchange) {
        return List.of(new Source(Source.Kind.CAPTURE, exchange), new Source(Source.Kind.CAPTURE_DEAD, exchange));
    }

    private static Parked parked(Incoming incoming) {
        Message message = incoming.message();
        if ("".equals(message.id())) {
            message = message.withId(null);
        }
        Received received = new Received(message, message.id(), message.orderingKey());
        return new Parked(null, received, ParkCause.CAPTURED, 0, "No binding of the exchange matched the message");
    }

    private final class Undeclared {
        private final List<Source> queues;
        private final Scheduler scheduler = owner.broker().scheduler();

        /** The broker logs each question about a queue that it lacks, so that one is repeated ever more rarely. */
        private final Backoff whileMissing = new Backoff(PERIOD.multipliedBy(2), Duration.ofMinutes(10));

        private long checkAt = scheduler.nanoTime();
        private volatile @Nullable Collector collector;

        Undeclared(List<Source> queues) {
            this.queues = queues;
        }

        void check() {
            checkAt = scheduler.nanoTime();
            List<BrokerPorts.Depth> depths = depths();
            if (depths.isEmpty()) {
                checkAt = scheduler.nanoTime() + whileMissing.nextNanos();
            } else {
                whileMissing.reset();
            }
            if (depths.stream().allMatch(depth -> depth.messages() == 0)) {
                stopCollecting(Deadline.after(scheduler, PERIOD));
            } else if (collector == null && depths.stream().allMatch(depth -> depth.consumers() == 0)) {
                Collector started = new Collector(owner, store, queues, Captures::parked);
                started.start();
                collector = started;
            }
        }

        void stopCollecting(Deadline deadline) {
            Collector running = collector;
            collector = null;
            if (running != null) {
                running.close(deadline);
            }
        }

        /** Is empty if the exchange has no capture queue that this login may see. */
        private List<BrokerPorts.Depth> depths() {
            try {
                return queues.stream()
                        .map(owner.broker()::depth)
                        .takeWhile(Optional::isPresent)
                        .flatMap(Optional::stream)
                        .toList();
            } catch (SetupException e) {
                return List.of();
            }
        }
    }
}
