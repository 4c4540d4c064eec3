package io.rabbitoutbox.spring;

import io.rabbitoutbox.Health;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.spring.health.HealthReport;
import io.rabbitoutbox.subscription.Subscription;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;
import org.springframework.util.Assert;

/**
 * Starts the subscriptions and the relay with the application, and drains them before its connection pool closes. It is
 * public for Spring alone, and can change in any release.
 */
public final class OutboxRuntime
        implements SmartLifecycle,
                DisposableBean,
                ApplicationListener<ContextClosedEvent>,
                Ordered,
                HealthReport.Source {
    private static final Logger LOG = LoggerFactory.getLogger(OutboxRuntime.class);

    /** Stops after the web server and the task executors, so that the relay still publishes what they enqueue last. */
    private static final int PHASE = DEFAULT_PHASE / 4;

    private final RuntimeFactory factory;
    private final Runnable beforeStart;
    private final Duration startupTimeout;
    private volatile RuntimeFactory.@Nullable Parts running;

    OutboxRuntime(RuntimeFactory factory, Runnable beforeStart, Duration startupTimeout) {
        Assert.isTrue(!startupTimeout.isNegative(), "outbox: startup-timeout is negative");
        this.factory = factory;
        this.beforeStart = beforeStart;
        this.startupTimeout = startupTimeout;
    }

    /** The health of what runs here, under the keys {@code relay} and {@code subscription <name>}. This does no I/O. */
    @Override
    public Map<String, Health> health() {
        RuntimeFactory.Parts parts = running;
        if (parts == null) {
            return Map.of("outbox", Health.of(List.of("It is not running")));
        }
        Map<String, Health> all = new TreeMap<>();
        parts.relays()
                .forEach((name, relay) ->
                        all.put(parts.relays().size() == 1 ? "relay" : "relay " + name, relay.health()));
        parts.subscriptions().forEach((name, subscription) -> all.put("subscription " + name, subscription.health()));
        return all;
    }

    /** Subscriptions go first, so that their queues are bound before the relay publishes. */
    @Override
    public synchronized void start() {
        if (running != null) {
            return;
        }
        RuntimeFactory.Parts parts = factory.build();
        running = parts;
        try {
            if (!startupTimeout.isZero()) {
                beforeStart.run();
            }
            long deadline = System.nanoTime() + startupTimeout.toNanos();
            parts.subscriptions().values().forEach(Subscription::start);
            parts.subscriptions().values().forEach(subscription -> await(subscription::awaitReady, deadline));
            parts.relays().values().forEach(Relay::start);
            parts.relays().values().forEach(relay -> await(relay::awaitReady, deadline));
        } catch (RuntimeException e) {
            stop();
            throw e;
        }
    }

    private void await(Consumer<Duration> readiness, long deadline) {
        if (startupTimeout.isZero()) {
            return;
        }
        try {
            readiness.accept(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
        } catch (SetupException e) {
            throw e;
        } catch (OutboxException e) {
            LOG.warn("The application starts, and the outbox keeps trying. {}", e.getMessage());
        }
    }

    /** Drains the subscriptions first of all, while the executors and clients that their handlers use still work. */
    @Override
    public synchronized void onApplicationEvent(ContextClosedEvent event) {
        RuntimeFactory.Parts parts = running;
        // A child context's event arrives here too.
        if (parts != null
                && event.getApplicationContext().getAutowireCapableBeanFactory().equals(factory.beans())) {
            drain(parts.subscriptions().values());
        }
    }

    /** The relay goes last, so that it publishes what the handlers have enqueued. */
    @Override
    public synchronized void stop() {
        RuntimeFactory.Parts parts = running;
        if (parts == null) {
            return;
        }
        running = null;
        try {
            drain(parts.subscriptions().values());
        } finally {
            parts.relays().values().forEach(Relay::close);
        }
    }

    /** Closes the subscriptions in parallel, so that their close timeouts do not add up. */
    private static void drain(Collection<Subscription> subscriptions) {
        Executor ownThread = task -> new Thread(task, "outbox-shutdown").start();
        CompletableFuture.allOf(subscriptions.stream()
                        .map(subscription -> CompletableFuture.runAsync(subscription::close, ownThread))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }

    /** Spring destroys a context whose start fails late without stopping it. */
    @Override
    public void destroy() {
        stop();
    }

    @Override
    public boolean isRunning() {
        return running != null;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    /** Whether Spring 7 may stop this and start it again, as it does with the cached contexts of tests. */
    public boolean isPauseable() {
        return factory.isRepeatable();
    }
}
