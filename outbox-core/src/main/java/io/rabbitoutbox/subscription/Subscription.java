package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Health;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.runtime.Lifecycle;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.receive.MessageReader;
import io.rabbitoutbox.subscription.receive.Route;
import io.rabbitoutbox.subscription.receive.Routes;
import io.rabbitoutbox.subscription.retry.CircuitBreaker;
import io.rabbitoutbox.subscription.retry.Ladder;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.WorkQueue;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Consumes one queue, and lets each message take effect once: its id, the handler's writes and the messages that the
 * handler enqueues commit together, and the ack follows the commit. A failed message climbs a ladder of delays and is
 * then parked. An outage of the broker or the database pauses it and spends no attempts.
 *
 * <p>Instances with the same name share the queue and the inbox. It keeps the JVM alive until it is closed, and is
 * thread-safe.
 */
public final class Subscription implements AutoCloseable {
    /** After how many failures a circuit breaker opens, unless it is given a number. */
    public static final int DEFAULT_BREAKER_FAILURES = 20;

    /** How long an open circuit breaker waits between its probes, unless it is given a time. */
    public static final Duration DEFAULT_BREAKER_PROBE_INTERVAL = Duration.ofSeconds(10);

    private final Lifecycle lifecycle;
    private final SubscriptionSettings settings;
    private final StorePorts store;
    private final BrokerPorts broker;
    private volatile Optional<RunningSubscription> running = Optional.empty();

    private Subscription(SubscriptionSettings settings, StorePorts store, BrokerPorts broker) {
        this.settings = settings;
        this.store = store;
        this.broker = broker;
        this.lifecycle = new Lifecycle(
                "Subscription " + Text.quote(settings.subscriber().name()),
                broker.scheduler(),
                () -> running.stream().flatMap(RunningSubscription::failures));
    }

    /** Starts to describe a subscription. The name keys its inbox and names its queue, so it must stay the same. */
    public static Builder builder(String name, Store store, Broker broker) {
        return new Builder(requireNonNull(name, "name"), store.port(StorePorts.class), broker.port(BrokerPorts.class));
    }

    /**
     * Starts consuming in the background, and returns this. A broker or database that is away is waited for.
     *
     * @throws SetupException if the tables are missing
     */
    public Subscription start() {
        String name = settings.subscriber().name();
        lifecycle.start(new Scheduler.Client(store, name, settings.queue().name(), this::health), () -> {
            Lifecycle.checkSetup(() -> store.holds().nextDue(Set.of(name), null));
            running = Optional.of(new RunningSubscription(settings, store, broker));
            running.get().start();
        });
        return this;
    }

    /**
     * Waits until the subscription is {@linkplain #health healthy}, and so has bound its queue, and returns this.
     *
     * @throws SetupException at once for a cause that waiting will not cure. It keeps trying, but no longer keeps the
     *     JVM alive.
     * @throws OutboxException with the cause when the time is up
     */
    public Subscription awaitReady(Duration timeout) {
        lifecycle.awaitReady(timeout);
        return this;
    }

    /**
     * Whether the broker has accepted its consumer, the database answers, and messages that are due are moving. A slow
     * handler is only a {@linkplain Health#warnings warning}. It is up while it is {@linkplain Health#isPaused paused}, and
     * down while its circuit breaker is open. This does no I/O.
     */
    public Health health() {
        Health health = lifecycle.health();
        return running.map(parts -> parts.complete(health)).orElse(health);
    }

    /**
     * Takes no more messages, waits up to the close timeout for running handlers, and returns the rest to the queue.
     * It interrupts no handler, and does not close the store or the broker.
     */
    @Override
    public void close() {
        lifecycle.close(() -> running.ifPresent(RunningSubscription::close));
    }

    /** Describes a subscription. It is not thread-safe. */
    public static final class Builder {
        private final String name;
        private final StorePorts store;
        private final BrokerPorts broker;
        private final List<Route> routes = new ArrayList<>();
        private final Map<Class<? extends Throwable>, List<Duration>> rules = new HashMap<>();
        private List<Duration> delays =
                Stream.of(1, 10, 60, 600).map(Duration::ofSeconds).toList();
        private int retryLaterLimit = 100;
        private @Nullable WorkQueue queue;
        private @Nullable Function<Message, @Nullable String> idExtractor;
        private @Nullable Function<Message, @Nullable String> keyExtractor;
        private int concurrency = 4;
        private @Nullable Integer prefetch;
        private int batchSize = 100;
        private boolean shareTransactions;
        private Duration retention = Inbox.DEFAULT_RETENTION;
        private boolean collect = true;
        private Duration closeTimeout = Duration.ofSeconds(30);
        private Duration stallThreshold = Duration.ofSeconds(30);
        private @Nullable Duration handlerTimeout;
        private CircuitBreaker.@Nullable Settings breaker;
        private boolean logExceptionText;

        private Builder(String name, StorePorts store, BrokerPorts broker) {
            this.name = name;
            this.store = store;
            this.broker = broker;
        }

        /** Handles a type of message. This declares its exchange and, unless that routes by headers, binds the queue. */
        public <T> Builder on(MessageType<T> type, Handler<T> handler) {
            return add(HandlerRoutes.single(type, type.codec(), handler));
        }

        /** Like {@link #on}, with one transaction for up to {@link #batchSize} messages. It never waits for more. */
        public <T> Builder onBatch(MessageType<T> type, BatchHandler<T> handler) {
            return add(HandlerRoutes.batch(type, type.codec(), handler));
        }

        /** Like {@link #on}, with no transaction open while the handler runs. */
        public <T> Builder onExternal(MessageType<T> type, ExternalHandler<T> handler) {
            return add(HandlerRoutes.external(type, type.codec(), handler));
        }

        /** Handles every message that no type matches, which would otherwise be parked. It binds nothing. */
        public <T> Builder onAny(Codec<T> codec, Handler<T> handler) {
            return add(HandlerRoutes.single(null, codec, handler));
        }

        /** Like {@link #onAny}, in batches. */
        public <T> Builder onAnyBatch(Codec<T> codec, BatchHandler<T> handler) {
            return add(HandlerRoutes.batch(null, codec, handler));
        }

        /** Like {@link #onAny}, with no transaction open while the handler runs. */
        public <T> Builder onAnyExternal(Codec<T> codec, ExternalHandler<T> handler) {
            return add(HandlerRoutes.external(null, codec, handler));
        }

        /** Sets the queue, and bindings beyond those of the handlers. The default is a quorum queue of the same name. */
        public Builder queue(WorkQueue queue) {
            this.queue = requireNonNull(queue, "queue");
            return this;
        }

        /** Sets the ladder: the wait after each failure, before parking. The default is 1 s, 10 s, 1 min and 10 min. */
        public Builder retryDelays(Duration... delays) {
            this.delays = List.of(delays);
            return this;
        }

        /**
         * Sets another ladder for an exception type and its subclasses. The outermost exception in the chain of causes
         * that has a rule decides, by its most specific one.
         */
        public Builder retryOn(Class<? extends Throwable> type, Duration... delays) {
            rules.put(requireNonNull(type, "type"), List.of(delays));
            return this;
        }

        /** Parks at once on an exception type, as on {@link PermanentFailure}. */
        public Builder parkOn(Class<? extends Throwable> type) {
            return retryOn(type);
        }

        /** Sets how often one message may be put off by {@link RetryLater} before it is parked; 100 by default. */
        public Builder retryLaterLimit(int retryLaterLimit) {
            this.retryLaterLimit = retryLaterLimit;
            return this;
        }

        /** Takes each message's id from a quick function of it, rather than from {@code message_id} or a CloudEvent. */
        public Builder idFrom(Function<Message, @Nullable String> extractor) {
            this.idExtractor = requireNonNull(extractor, "extractor");
            return this;
        }

        /**
         * Handles the messages of each ordering key in order, through retries, parking and replay, with different keys
         * in parallel. A failed message holds back its key, whose later messages wait in the database. One instance at
         * a time receives from the queue; whether it does so is fixed when the queue is created.
         */
        public Builder ordered() {
            return orderedBy(Message::orderingKey);
        }

        /** Like {@link #ordered}, with each key from a quick function of the message. Null means no order. */
        public Builder orderedBy(Function<Message, @Nullable String> extractor) {
            this.keyExtractor = requireNonNull(extractor, "extractor");
            return this;
        }

        /** Sets how many handlers run at once, each with a thread and a connection; 4 by default. */
        public Builder concurrency(int concurrency) {
            this.concurrency = concurrency;
            return this;
        }

        /**
         * Sets how many unacknowledged messages are kept from each of the work and due queues; 250 by default, or 1,000
         * with a batch handler or shared transactions. It is lowered by itself while they are too large for the heap. An
         * ordered subscription instead receives them again and again, so lower it there yourself.
         *
         * <p>All instances of an ordered subscription use the value with which the first one started. One that sets
         * another is refused while the queue has a consumer, or has more messages than a lower value.
         */
        public Builder prefetch(int prefetch) {
            this.prefetch = prefetch;
            return this;
        }

        /**
         * Lets the handlers of {@link #on} and {@link #onAny} share a transaction while messages wait, which saves most
         * commits. Each is still called with one message, and none waits for more to arrive. Their locks last until the
         * shared commit, about a tenth of a second at most. If one fails, all are rolled back and run again, each in a
         * transaction of its own, and only a failure there spends an attempt. It is off by default.
         */
        public Builder shareTransactions(boolean shareTransactions) {
            this.shareTransactions = shareTransactions;
            return this;
        }

        /** Sets the most messages in a batch or a shared transaction, up to 1,000; 100 by default. */
        public Builder batchSize(int batchSize) {
            this.batchSize = batchSize;
            return this;
        }

        /** Sets how long handled ids are remembered; 7 days by default, and never less than the longest ladder. */
        public Builder retention(Duration retention) {
            this.retention = requireNonNull(retention, "retention");
            return this;
        }

        /** Leaves what the broker removes from the queue in {@code <queue>.dead}, for your own tooling. */
        public Builder withoutCollector() {
            this.collect = false;
            return this;
        }

        /** Sets how long {@link Subscription#close} waits for running handlers; 30 s by default. */
        public Builder closeTimeout(Duration closeTimeout) {
            this.closeTimeout = requireNonNull(closeTimeout, "closeTimeout");
            return this;
        }

        /**
         * Sets how long a handler may run before health and the log name it with its stack, and how long due messages
         * may wait with nothing moving before health is down; 30 s by default.
         */
        public Builder stallThreshold(Duration stallThreshold) {
            this.stallThreshold = requireNonNull(stallThreshold, "stallThreshold");
            return this;
        }

        /**
         * Sets a time limit for each attempt; there is none by default. Past it the transaction is rolled back, its
         * connection is closed and the handler's thread is interrupted. The attempt fails with a {@link
         * java.util.concurrent.TimeoutException}, and its worker goes on. A handler that still runs can commit nothing
         * on that connection, but can go on calling other services, beside its own retry and later messages of its key.
         */
        public Builder handlerTimeout(Duration handlerTimeout) {
            this.handlerTimeout = requireNonNull(handlerTimeout, "handlerTimeout");
            return this;
        }

        /** Like {@link #circuitBreaker(int, Duration)}, with 20 failures and 10 s. */
        public Builder circuitBreaker() {
            return circuitBreaker(DEFAULT_BREAKER_FAILURES, DEFAULT_BREAKER_PROBE_INTERVAL);
        }

        /**
         * Stops taking messages when the first attempts at this many have failed with no success between them, as when a
         * service that the handlers call is away. It then tries a few in each interval, which spends no attempt, and goes
         * on when one succeeds. A failure that parks at once does not count. Each instance decides for itself.
         */
        public Builder circuitBreaker(int failures, Duration probeInterval) {
            this.breaker = new CircuitBreaker.Settings(failures, requireNonNull(probeInterval, "probeInterval"));
            return this;
        }

        /** Adds the text of handlers' exceptions to the log. It is left out by default, because it can quote payloads. */
        public Builder logExceptionText(boolean logExceptionText) {
            this.logExceptionText = logExceptionText;
            return this;
        }

        /**
         * Builds the subscription, without any I/O.
         *
         * @throws IllegalArgumentException with every mistake in the description
         */
        public Subscription build() {
            Routes table = new Routes(routes.stream()
                    .map(route -> shareTransactions ? route.sharing() : route)
                    .toList());
            // A name that no queue can have is reported by the check, together with the other mistakes.
            String queueName = new Problems(name).checkName(name, false).isEmpty() ? name : "unnamed";
            SubscriptionSettings settings = new SubscriptionSettings(
                    new Subscriber(name, retention),
                    table.bind(queue == null ? WorkQueue.quorum(queueName) : queue),
                    new Ladder(
                            delays,
                            Map.copyOf(rules),
                            PermanentFailure.class,
                            failure ->
                                    failure instanceof RetryLater later ? Optional.of(later.delay()) : Optional.empty(),
                            retryLaterLimit),
                    new MessageReader(idExtractor, keyExtractor, table, store.maxPayloadBytes()),
                    concurrency,
                    requireNonNullElse(prefetch, table.hasBatches() ? 1000 : 250),
                    prefetch != null,
                    batchSize,
                    collect,
                    closeTimeout,
                    stallThreshold,
                    handlerTimeout,
                    breaker,
                    logExceptionText);
            settings.check();
            return new Subscription(settings, store, broker);
        }

        private Builder add(Route route) {
            routes.add(route);
            return this;
        }
    }
}
