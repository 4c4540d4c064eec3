package io.rabbitoutbox.spring;

import io.rabbitoutbox.Health;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.internal.Problems;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;

/** Starts the subscriptions and the relay with the application, and drains them before its connection pool closes. */
public final class OutboxRuntime implements SmartLifecycle, DisposableBean {
    private static final Logger LOG = LoggerFactory.getLogger(OutboxRuntime.class);

    /** Stops after the web server and the task executors, so that the relay still publishes what they enqueue last. */
    private static final int PHASE = DEFAULT_PHASE / 4;

    private final Assembly assembly;
    private final Runnable beforeStart;
    private final Duration startupTimeout;
    private volatile Assembly.@Nullable Parts running;

    OutboxRuntime(Assembly assembly, Runnable beforeStart, Duration startupTimeout) {
        new Problems("outbox")
                .check(!startupTimeout.isNegative(), "startup-timeout is negative")
                .throwIfAny();
        this.assembly = assembly;
        this.beforeStart = beforeStart;
        this.startupTimeout = startupTimeout;
    }

    /** The health of what runs here, under the keys {@code relay} and {@code subscription <name>}. This does no I/O. */
    public Map<String, Health> health() {
        Assembly.Parts parts = running;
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
        Assembly.Parts parts = assembly.build();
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

    /** Subscriptions drain side by side, and the relay after them, so that it publishes what their handlers enqueue. */
    @Override
    public synchronized void stop() {
        Assembly.Parts parts = running;
        if (parts == null) {
            return;
        }
        running = null;
        try {
            CompletableFuture.allOf(parts.subscriptions().values().stream()
                            .map(subscription -> CompletableFuture.runAsync(
                                    subscription::close, task -> new Thread(task, "outbox-shutdown").start()))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        } finally {
            parts.relays().values().forEach(Relay::close);
        }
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

    /** Whether Spring 7 may stop this and start it again, as it does with the cached contexts of tests. */
    public boolean isPauseable() {
        return assembly.isRepeatable();
    }
}
