package io.rabbitoutbox.relay;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Health;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.consume.QueueConsumer;
import io.rabbitoutbox.declare.Declarer;
import io.rabbitoutbox.declare.ExchangeDescriptions;
import io.rabbitoutbox.relay.lease.Admission;
import io.rabbitoutbox.relay.lease.Leases;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Lifecycle;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the messages of an outbox, and deletes each only when the broker has confirmed it and not returned it.
 *
 * <p>Run one in every instance of a service: they share the outbox's partitions, and those without one stand by. A
 * relay borrows a few connections for short statements, and keeps the JVM alive until it is closed or the main
 * thread dies of an exception. It is thread-safe.
 */
public final class Relay implements AutoCloseable {
    private static final Duration LEAVE_GRACE = Duration.ofSeconds(2);

    private final StorePorts store;
    private final BrokerPorts broker;
    private final Duration closeTimeout;
    private final Lifecycle lifecycle;
    private final Declarer declarer;
    private final Captures captures;
    private final Leases leases;
    private final RelayLoop relayLoop;
    private final Housekeeping housekeeping;
    private volatile @Nullable Publisher connection;
    private Runnable stopListening = () -> {};

    private Relay(Builder builder) {
        store = builder.store;
        broker = builder.broker;
        closeTimeout = builder.closeTimeout;
        Scheduler scheduler = broker.scheduler();
        String name = Loop.name(store.name(), "relay");
        List<Exchange> exchanges = List.copyOf(builder.exchanges);
        List<Supplier<Declared>> declarations = new ArrayList<>();
        exchanges.forEach(exchange -> declarations.add(() -> broker.declare(exchange)));
        builder.queues.forEach(queue -> declarations.add(() -> broker.declare(queue, false)));
        declarer = new Declarer(scheduler, name + "-topology", declarations);
        QueueConsumer.Owner owner = new QueueConsumer.Owner(name, broker, declarer::isAnswered, declarer::redeclare);
        captures = new Captures(owner, store, exchanges, builder.collect);
        PublishSettings settings =
                PublishSettings.of(builder.retryDelays, exchanges, store.maxPayloadBytes(), MemoryBudget.PROCESS);
        Admission admission =
                new Admission(scheduler, store, () -> requireNonNull(connection).destination());
        leases = new Leases(
                scheduler, name + "-lease", store, admission, builder.partitions, this::canPublish, this::wake);
        RelayCallbacks callbacks = new RelayCallbacks(
                leases::current,
                leases::isPaused,
                leases::refused,
                broker::openPublisher,
                this::wake,
                declarer::redeclare,
                captures::published,
                scheduler.executor(name + "-background", Duration.ZERO));
        relayLoop = new RelayLoop(
                scheduler, name, store.relay(), store.pool(), new RelayMeters(store), settings, callbacks);
        housekeeping = new Housekeeping(scheduler, name, store, leases);
        lifecycle = new Lifecycle("Relay " + Text.quote(store.name()), scheduler, this::failures);
    }

    /** Starts to describe a relay from a store's outbox to a broker. */
    public static Builder builder(Store store, Broker broker) {
        return new Builder(store.port(StorePorts.class), broker.port(BrokerPorts.class));
    }

    /**
     * Starts relaying in the background, and returns this. A broker or database that is away is waited for.
     *
     * @throws SetupException if the tables are missing or hide rows, or running relays use another number of partitions
     */
    public Relay start() {
        lifecycle.start(new Scheduler.Client(store, null, null, this::health), () -> {
            Lifecycle.checkSetup(leases::join);
            connection = broker.openPublisher();
            stopListening = store.wakeups().listen(relayLoop::written);
            Stream.of(declarer.loop(), leases.loop(), relayLoop.loop()).forEach(Loop::start);
            captures.start();
            housekeeping.start();
        });
        return this;
    }

    /**
     * Waits until the relay is {@linkplain #health healthy}, and so has declared its topology, and returns this.
     *
     * @throws SetupException at once for a cause that waiting will not cure. It keeps trying, but no longer keeps the
     *     JVM alive.
     * @throws OutboxException with the cause when the time is up
     */
    public Relay awaitReady(Duration timeout) {
        lifecycle.awaitReady(timeout);
        return this;
    }

    /** Whether it could publish now, and has moved a message within 30 s if any is due. A standby is healthy, and so is a paused relay. This does no I/O. */
    public Health health() {
        return lifecycle.health().withPaused(leases.isPaused());
    }

    /**
     * Reads the outbox a last time, waits up to the close timeout for the confirms, and hands its partitions over. What
     * is left stays in the outbox. It does not close the store or the broker.
     */
    @Override
    public void close() {
        lifecycle.close(() -> {
            stopListening.run();
            relayLoop.close(Deadline.after(broker.scheduler(), closeTimeout));
            Deadline grace = Deadline.after(broker.scheduler(), LEAVE_GRACE);
            leases.close(grace);
            declarer.loop().stop(grace);
            housekeeping.close(grace);
            captures.close(grace);
            requireNonNull(connection).close();
        });
    }

    private boolean canPublish() {
        // Publishing before the first declaration would charge messages for an exchange that is about to exist.
        Publisher publisher = connection;
        return publisher != null && publisher.isConnected() && declarer.isAnswered();
    }

    private void wake() {
        relayLoop.loop().wake();
    }

    private Stream<Optional<Throwable>> failures() {
        return Stream.of(
                requireNonNull(connection).failure(),
                declarer.loop().failure(),
                leases.failure(),
                relayLoop.loop().failure().or(relayLoop::stall),
                captures.failure());
    }

    /** Describes a relay. It is not thread-safe. */
    public static final class Builder {
        private final StorePorts store;
        private final BrokerPorts broker;
        private final Set<Exchange> exchanges = new LinkedHashSet<>();
        private final List<WorkQueue> queues = new ArrayList<>();
        private List<Duration> retryDelays =
                Stream.of(1, 10, 60, 300, 900, 3600).map(Duration::ofSeconds).toList();
        private int partitions = 1;
        private boolean collect = true;
        private Duration closeTimeout = Duration.ofSeconds(10);

        private Builder(StorePorts store, BrokerPorts broker) {
            this.store = store;
            this.broker = broker;
        }

        /** Declares exchanges, again whenever they go missing, and parks what they capture. */
        public Builder declare(Exchange... exchanges) {
            this.exchanges.addAll(List.of(exchanges));
            return this;
        }

        /** Declares queues with their bindings and exchanges, for consumers that are not subscriptions. */
        public Builder declare(WorkQueue... queues) {
            for (WorkQueue queue : queues) {
                this.queues.add(queue);
                queue.bindings().forEach(binding -> exchanges.add(binding.exchange()));
            }
            return this;
        }

        /**
         * Sets the waits after each time that the broker returns or rejects a message; after the last, it is parked.
         * The default is 1 s, 10 s, 1 min, 5 min, 15 min and 1 h. A full queue or an outage spends no attempt.
         */
        public Builder retryDelays(Duration... delays) {
            this.retryDelays = List.of(delays);
            return this;
        }

        /**
         * Sets into how many parts, up to 256, the outbox is split by ordering key, so that as many relays can work at
         * once. The default is 1. All relays of an outbox must agree, so stop them all to change it.
         */
        public Builder partitions(int partitions) {
            this.partitions = partitions;
            return this;
        }

        /** Leaves captured messages in the queue {@code <exchange>.capture}, for your own tooling. */
        public Builder withoutCollector() {
            this.collect = false;
            return this;
        }

        /** Sets how long {@link Relay#close} waits for confirms; 10 s by default. */
        public Builder closeTimeout(Duration closeTimeout) {
            this.closeTimeout = requireNonNull(closeTimeout, "closeTimeout");
            return this;
        }

        /**
         * Builds the relay, without any I/O.
         *
         * @throws IllegalArgumentException with every mistake in the description
         */
        public Relay build() {
            Problems problems = new Problems("Relay " + Text.quote(store.name()))
                    .checkRange("partitions", partitions, 1, 256)
                    .check(!closeTimeout.isNegative(), "closeTimeout is negative");
            ExchangeDescriptions.checkAlike(problems, exchanges);
            retryDelays.forEach(delay -> problems.checkBrokerTime("a retry delay", delay));
            problems.throwIfAny();
            return new Relay(this);
        }
    }
}
