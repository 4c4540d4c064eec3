package io.rabbitoutbox.relay;

import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.topology.Exchange;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** A relay's real loop on a {@link ModelOutbox}. The test takes its steps, moves its clock and answers its publishes. */
final class ModelRelay {
    record Publish(Message message, Consumer<Outcome> callback) {
        void answer(Outcome.Kind kind) {
            callback.accept(new Outcome(kind, kind.name(), 0, 0));
        }
    }

    private static final RelayMeters METERS = new RelayMeters(new StorePorts(
            "model",
            new CompositeMeterRegistry(),
            null,
            0,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            null));

    final RelayLoop loop;
    Lease lease;

    ModelRelay(ModelOutbox store, LongSupplier clock, long memoryBytes, Consumer<Publish> broker, Executor slowReads) {
        this(store, clock, memoryBytes, List.of(), broker, slowReads);
    }

    ModelRelay(
            ModelOutbox store,
            LongSupplier clock,
            long memoryBytes,
            List<Exchange> declared,
            Consumer<Publish> broker,
            Executor slowReads) {
        PublishSettings settings =
                PublishSettings.of(List.of(Duration.ofMillis(10)), declared, 16 << 20, new MemoryBudget(memoryBytes));
        RelayCallbacks callbacks = new RelayCallbacks(
                () -> lease,
                () -> false,
                () -> lease = null,
                () -> new Wire(broker),
                () -> {},
                () -> {},
                exchange -> {},
                slowReads);
        loop = new RelayLoop(new Clock(clock), "relay", store, store, METERS, settings, callbacks);
    }

    private record Clock(LongSupplier time) implements Scheduler {
        @Override
        public long nanoTime() {
            return time.getAsLong();
        }

        @Override
        public Executor executor(String name, Duration delay) {
            return Runnable::run;
        }

        @Override
        public Task task(String name, LongSupplier pass) {
            return null;
        }

        @Override
        public Runnable keepAlive(Client client) {
            throw new AssertionError("Nothing is started");
        }

        @Override
        public boolean await(long nanos, BooleanSupplier condition) {
            throw new AssertionError("Nothing is closed");
        }
    }

    /** What has been handed over can still arrive after its relay has gone. */
    private record Wire(Consumer<Publish> broker) implements Publisher {
        @Override
        public void publish(Outgoing outgoing, Consumer<Outcome> callback) {
            broker.accept(new Publish(outgoing.message(), callback));
        }

        @Override
        public void retry(Message message, String queue, Duration delay, int failures, Consumer<Outcome> callback) {
            throw new AssertionError("A relay has no rungs");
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
        public void close() {}
    }
}
