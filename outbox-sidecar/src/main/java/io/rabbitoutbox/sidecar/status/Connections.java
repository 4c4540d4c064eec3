package io.rabbitoutbox.sidecar.status;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.jdbc.Diagnostics;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import java.util.Optional;

/** The pool and the broker of one outbox. Each connects at its first use. */
public final class Connections implements AutoCloseable {
    public final OutboxConfig config;
    public final JdbcStore store;
    public final Monitor monitor;
    public final Diagnostics diagnostics;
    public final Parking parking;
    public final SentMessages sent;
    public final ActionLog actions;
    public final Control control;

    /** Nothing if no broker is configured. */
    public final Optional<Rabbit> rabbit;

    private final HikariDataSource pool;

    public Connections(OutboxConfig config) {
        this(config, Metrics.globalRegistry);
    }

    public Connections(OutboxConfig config, MeterRegistry meters) {
        this.config = config;
        rabbit = config.rabbit().map(Rabbit.Builder::build);
        pool = config.pool();
        store = config.store(pool).meterRegistry(meters).build();
        monitor = Monitor.of(store);
        diagnostics = store.port(Diagnostics.class);
        parking = Parking.of(store);
        sent = SentMessages.of(store);
        actions = ActionLog.of(store);
        control = rabbit.map(broker -> Control.of(store, broker)).orElseGet(() -> Control.of(store));
    }

    /** Nothing if no broker is configured. */
    public Optional<Inspector> inspector() {
        return rabbit.map(broker -> broker.port(Inspector.class));
    }

    /** Call it before a resend to a queue, whose messages would otherwise hold their keys. It needs a configured broker to tell. */
    public void requireQueue(String queue) {
        if (inspector().map(broker -> broker.depth(queue).isEmpty()).orElse(false)) {
            throw new IllegalArgumentException(
                    "The broker has no queue " + Printable.quote(queue) + ". Start its subscription first.");
        }
    }

    @Override
    public void close() {
        rabbit.ifPresent(Rabbit::close);
        pool.close();
    }
}
