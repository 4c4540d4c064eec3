package io.rabbitoutbox.spring;

import io.rabbitoutbox.subscription.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code outbox.*} settings. Null leaves a setting at the library's default, and an unknown one fails the start.
 * These records are public for Spring alone, and can change in any release.
 *
 * @param dataSource Name of the DataSource bean that holds the tables. By default, the primary one.
 * @param schema Schema of the tables, which on MySQL is a database. By default, the connection's.
 * @param tablePrefix What the names of the tables start with. By default, "outbox_".
 * @param name Value of the "outbox" tag of the metrics. By default, it comes from the schema and the prefix.
 * @param migrate Whether to create or upgrade the tables at the start, after the application's own migrations.
 * @param maxPayloadBytes Largest payload to send. By default, 16MB.
 * @param passHeaders Headers, such as a tenant, that pass from a handled message to those that it causes.
 * @param keepSent How long the relay keeps sent messages, to be looked up and sent again. By default, not at all.
 * @param failureRetention How long a look-up shows a failed attempt. By default, 7d. Zero records none.
 * @param actionRetention How long operators' actions, and the originals of mended messages, are kept. By default, 30d.
 * @param startupTimeout How long the start waits for the broker before it goes on in the background. A refusal in this
 *     time, such as of a password, fails the start. Zero does not wait.
 */
@ConfigurationProperties(prefix = "outbox", ignoreUnknownFields = false)
public record OutboxProperties(
        @Nullable String dataSource,
        @Nullable String schema,
        @Nullable String tablePrefix,
        @Nullable String name,
        @DefaultValue("true") boolean migrate,
        @Nullable DataSize maxPayloadBytes,
        @DefaultValue List<String> passHeaders,
        @Nullable Duration keepSent,
        @Nullable Duration failureRetention,
        @Nullable Duration actionRetention,
        @DefaultValue("5s") Duration startupTimeout,
        @DefaultValue AmqpSettings amqp,
        @DefaultValue RelaySettings relay,
        @DefaultValue InboxSettings inbox,
        @DefaultValue Subscriptions subscriptions) {

    /**
     * What {@code spring.rabbitmq.*} does not say about the broker.
     *
     * @param confirmTimeout How long a publish may go unconfirmed before it is sent again. By default, 10s.
     * @param verifyOnly Whether to only check that exchanges and queues exist, for a login that may not configure.
     * @param certificateLogin Whether to log in by the client certificate of spring.rabbitmq.ssl (EXTERNAL).
     */
    public record AmqpSettings(
            @Nullable Duration confirmTimeout,
            @DefaultValue("false") boolean verifyOnly,
            @DefaultValue("false") boolean certificateLogin) {}

    /**
     * The relay.
     *
     * @param enabled Whether this instance publishes the outbox.
     * @param partitions How many relays can work at once. All instances must agree. By default, 1.
     * @param retryDelays Waits after each return or rejection by the broker, before parking. By default,
     *     1s,10s,1m,5m,15m,1h.
     * @param collect Whether to park what the exchanges capture.
     * @param closeTimeout How long the shutdown waits for confirms. By default, 10s.
     */
    public record RelaySettings(
            @DefaultValue("true") boolean enabled,
            @Nullable Integer partitions,
            @Nullable List<Duration> retryDelays,
            @DefaultValue("true") boolean collect,
            @Nullable Duration closeTimeout) {}

    /**
     * The {@link InboxTemplate}.
     *
     * @param retention How long InboxTemplate remembers an id. By default, 7d.
     */
    public record InboxSettings(@Nullable Duration retention) {}

    /**
     * The subscriptions.
     *
     * @param enabled Whether this instance runs any subscription.
     * @param named Settings of single subscriptions, by name, which win over the defaults.
     */
    public record Subscriptions(
            @DefaultValue("true") boolean enabled,
            @NestedConfigurationProperty @DefaultValue SubscriptionSettings defaults,
            @DefaultValue Map<String, SubscriptionSettings> named) {}

    /**
     * One subscription, or the defaults of all.
     *
     * @param enabled Whether this instance runs it. By default, true.
     * @param concurrency How many handlers run at once, each with a connection. By default, 4.
     * @param prefetch How many unacknowledged messages are kept in memory. By default, 250, or 1000 with batches.
     * @param batchSize Most messages in a batch or a shared transaction. By default, 100.
     * @param shareTransactions Whether listeners of single messages share a transaction while messages wait. By default, false.
     * @param retryDelays Waits after each failure, before parking. By default, 1s,10s,1m,10m.
     * @param retryLaterLimit How often RetryLater may put one message off before it is parked. By default, 100.
     * @param retention How long handled ids are remembered. By default, 7d.
     * @param closeTimeout How long the shutdown waits for running handlers. By default, 30s.
     * @param stallThreshold How long a handler runs before health names it, and how long due messages wait with nothing
     *     moving before health is down. By default, 30s.
     * @param handlerTimeout Time after which an attempt is rolled back and fails. By default, there is none.
     * @param circuitBreaker Whether it stops taking messages while all that it tries fails. By default, only if one
     *     of its settings is given.
     * @param circuitBreakerFailures After how many failed messages in a row the circuit breaker opens. By default, 20.
     * @param circuitBreakerProbeInterval How long an open circuit breaker waits between its probes. By default, 10s.
     * @param logExceptionText Whether the log has the text of handlers' exceptions, which can quote payloads. By default, false.
     */
    public record SubscriptionSettings(
            @Nullable Boolean enabled,
            @Nullable Integer concurrency,
            @Nullable Integer prefetch,
            @Nullable Integer batchSize,
            @Nullable Boolean shareTransactions,
            @Nullable List<Duration> retryDelays,
            @Nullable Integer retryLaterLimit,
            @Nullable Duration retention,
            @Nullable Duration closeTimeout,
            @Nullable Duration stallThreshold,
            @Nullable Duration handlerTimeout,
            @Nullable Boolean circuitBreaker,
            @Nullable Integer circuitBreakerFailures,
            @Nullable Duration circuitBreakerProbeInterval,
            @Nullable Boolean logExceptionText) {

        void applyTo(Subscription.Builder builder) {
            ifSet(concurrency, builder::concurrency);
            ifSet(prefetch, builder::prefetch);
            ifSet(batchSize, builder::batchSize);
            ifSet(shareTransactions, builder::shareTransactions);
            ifSet(retryDelays, delays -> builder.retryDelays(delays.toArray(Duration[]::new)));
            ifSet(retryLaterLimit, builder::retryLaterLimit);
            ifSet(retention, builder::retention);
            ifSet(closeTimeout, builder::closeTimeout);
            ifSet(stallThreshold, builder::stallThreshold);
            ifSet(handlerTimeout, builder::handlerTimeout);
            ifSet(logExceptionText, builder::logExceptionText);
        }
    }

    /** Boot's PropertyMapper is not binary compatible between versions 3 and 4. */
    static <T> void ifSet(@Nullable T value, Consumer<T> setter) {
        if (value != null) {
            setter.accept(value);
        }
    }
}
