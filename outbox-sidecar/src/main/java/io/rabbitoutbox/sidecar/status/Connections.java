package io.rabbitoutbox.sidecar.status;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.Diagnostics;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** The pool and the broker of one outbox. Each connects at its first use. */
public final class Connections implements AutoCloseable {
    public final OutboxConfig config;
    public final JdbcStore store;
    public final Monitor monitor;
    public final Diagnostics diagnostics;
    public final Parking parking;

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
    }

    /** Nothing if no broker is configured. */
    public Optional<Inspector> inspector() {
        return rabbit.map(broker -> broker.port(Inspector.class));
    }

    /** Cancels a scheduled message in a transaction of its own, and says whether it will never be published. */
    public boolean cancel(String messageId) {
        try (Connection transaction = pool.getConnection()) {
            transaction.setAutoCommit(false);
            boolean cancelled = Outbox.of(store).cancel(transaction, messageId);
            transaction.commit();
            return cancelled;
        } catch (SQLException e) {
            throw new OutboxException(
                    "The database failed to cancel " + Printable.quote(messageId) + " (SQLSTATE " + e.getSQLState()
                            + ")",
                    e);
        }
    }

    @Override
    public void close() {
        rabbit.ifPresent(Rabbit::close);
        pool.close();
    }
}
