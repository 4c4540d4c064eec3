package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Metrics;
import io.micrometer.observation.ObservationRegistry;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.enqueue.Enqueuer;
import io.rabbitoutbox.jdbc.admin.JdbcMonitorStore;
import io.rabbitoutbox.jdbc.admin.JdbcParkingStore;
import io.rabbitoutbox.jdbc.admin.JdbcSchedule;
import io.rabbitoutbox.jdbc.admin.Mending;
import io.rabbitoutbox.jdbc.admin.Timetable;
import io.rabbitoutbox.jdbc.control.JdbcControlStore;
import io.rabbitoutbox.jdbc.history.JdbcActionLog;
import io.rabbitoutbox.jdbc.history.JdbcHistoryStore;
import io.rabbitoutbox.jdbc.history.JdbcLookup;
import io.rabbitoutbox.jdbc.history.JdbcSentStore;
import io.rabbitoutbox.jdbc.inbox.JdbcHoldStore;
import io.rabbitoutbox.jdbc.inbox.JdbcInboxStore;
import io.rabbitoutbox.jdbc.outbox.JdbcLeaseStore;
import io.rabbitoutbox.jdbc.outbox.JdbcOutboxStore;
import io.rabbitoutbox.jdbc.outbox.JdbcRelayStore;
import io.rabbitoutbox.jdbc.schema.Migrations;
import io.rabbitoutbox.jdbc.schema.Scripts;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.HomeSession;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.jdbc.sql.Tables;
import io.rabbitoutbox.spi.store.Interception;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Wakeups;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A service's outbox, inbox and parking tables in PostgreSQL, MySQL, MariaDB or H2. Build one for each database and
 * share it. It is thread-safe, holds no connection between operations, and needs no closing.
 */
public final class JdbcStore implements Store {
    private final Database database;
    private final StorePorts ports;

    private JdbcStore(Builder builder) {
        Tables tables = new Tables(builder.schema, builder.tablePrefix);
        database = new Database(
                builder.dataSource,
                tables,
                new HomeSession(!builder.interceptors.isEmpty()),
                Migrations::requireCurrent);
        HandlerTransactions framework = builder.transactions;
        String name = builder.name != null ? builder.name : tables.label();
        Wakeups wakeups = new Wakeups();
        JdbcActionLog actions = new JdbcActionLog(database, builder.actionRetention);
        JdbcHistoryStore history = new JdbcHistoryStore(database, builder.failureRetention);
        ports = new StorePorts(
                name,
                builder.meters,
                new Interception(
                        builder.observations, List.copyOf(builder.interceptors), Set.copyOf(builder.passedHeaders)),
                builder.maxPayloadBytes,
                wakeups,
                database.pool(),
                new JdbcOutboxStore(database),
                new JdbcRelayStore(database, builder.keepSent, history),
                new JdbcLeaseStore(database),
                new JdbcInboxStore(database, framework == null ? null : adapted(framework), wakeups),
                new JdbcHoldStore(database),
                new JdbcParkingStore(
                        database,
                        wakeups,
                        actions,
                        new Mending(database, builder.maxPayloadBytes, builder.actionRetention)),
                new JdbcMonitorStore(database),
                history,
                new JdbcControlStore(database, actions),
                List.of(
                        actions,
                        new JdbcSchedule(database, actions),
                        new JdbcSentStore(database, wakeups, actions),
                        new JdbcLookup(database, name),
                        new Diagnostics(database),
                        new Timetable(database)));
    }

    /** A store with the default settings. The data source should be a pool. */
    public static JdbcStore of(DataSource dataSource) {
        return builder(dataSource).build();
    }

    /** Starts to describe a store. */
    public static Builder builder(DataSource dataSource) {
        return new Builder(requireNonNull(dataSource, "dataSource"));
    }

    /**
     * Creates or upgrades the tables, and returns this. It runs no DDL when they are current, and instances may call it
     * at the same time. If your own Flyway manages the same schema, run that first.
     *
     * @throws SetupException if the database is not supported, or its tables are newer than this library
     */
    public JdbcStore migrate() {
        new Migrations(database).migrate();
        return this;
    }

    /** Like {@link #migrate}, with plain statements and no history table, so Flyway may be left off the class path. */
    public JdbcStore migrateWithoutFlyway() {
        new Migrations(database).migrateWithoutFlyway();
        return this;
    }

    /**
     * The SQL that creates the tables with this store's names, for your own migration tool. It does no I/O.
     *
     * @param database {@code postgresql}, {@code mysql}, {@code mariadb} or {@code h2}, or a JDBC URL for one of them
     */
    public String schemaSql(String database) {
        return upgradeSql(database, 0);
    }

    /**
     * Like {@link #schemaSql}, for tables that exist.
     *
     * @param fromRevision 1 for the tables of version 0.1.0, and for later ones the {@code revision} in the format table
     */
    public String upgradeSql(String database, int fromRevision) {
        new Problems("JdbcStore")
                .checkRange("fromRevision", fromRevision, 0, Scripts.REVISION)
                .throwIfAny();
        return Scripts.allAfter(this.database.dialectNamed(database), fromRevision);
    }

    /**
     * Whether a transaction failed only because it met another one: by a deadlock, a lock timeout or a serialization failure.
     * Roll it back, and run all of it again. This looks through the exception's causes, so it takes a framework's too.
     * It is false for a lost connection, after which a commit may have succeeded.
     */
    public static boolean isRetryable(Throwable failure) {
        return SqlErrors.isConflict(failure);
    }

    @Override
    public <T> T port(Class<T> type) {
        return type == Outbox.Port.class ? type.cast(new Enqueuer(ports)) : ports.port(type);
    }

    /** The operations that the library needs. Applications do not call this. */
    public StorePorts ports() {
        return ports;
    }

    private static JdbcInboxStore.Transactions adapted(HandlerTransactions framework) {
        return new JdbcInboxStore.Transactions() {
            @Override
            public void inTransaction(JdbcInboxStore.OnConnection work) throws Exception {
                framework.inTransaction(work::run);
            }

            @Override
            public boolean provesCommit() {
                return framework.provesCommit();
            }

            @Override
            public void afterSharingHandler() throws Exception {
                framework.afterSharingHandler();
            }
        };
    }

    /** Describes a store. It is not thread-safe. */
    public static final class Builder {
        private final DataSource dataSource;
        private final List<Interceptor> interceptors = new ArrayList<>();
        private final Set<String> passedHeaders = new HashSet<>();
        private @Nullable String schema;
        private String tablePrefix = Tables.DEFAULT_PREFIX;
        private @Nullable String name;
        private MeterRegistry meters = Metrics.globalRegistry;
        private ObservationRegistry observations = ObservationRegistry.NOOP;
        private int maxPayloadBytes = Limits.DEFAULT_PAYLOAD_BYTES;
        private Duration keepSent = Duration.ZERO;
        private Duration actionRetention = Duration.ofDays(30);
        private Duration failureRetention = Duration.ofDays(7);
        private @Nullable HandlerTransactions transactions;

        private Builder(DataSource dataSource) {
            this.dataSource = dataSource;
        }

        /** Sets the schema of the tables, which on MySQL is a database. The default is the connection's. */
        public Builder schema(String schema) {
            this.schema = requireNonNull(schema, "schema");
            return this;
        }

        /** Sets what the tables' names start with; {@code outbox_} by default. */
        public Builder tablePrefix(String tablePrefix) {
            this.tablePrefix = requireNonNull(tablePrefix, "tablePrefix");
            return this;
        }

        /** Sets the {@code outbox} tag of the metrics. The default comes from the schema and the prefix. */
        public Builder name(String name) {
            this.name = requireNonNull(name, "name");
            return this;
        }

        /** Sets where all that uses this store reports; Micrometer's global registry by default. */
        public Builder meterRegistry(MeterRegistry meters) {
            this.meters = requireNonNull(meters, "meters");
            return this;
        }

        /** Observes enqueues and handlers, so that a tracer's context travels with each message. Off by default. */
        public Builder observationRegistry(ObservationRegistry observations) {
            this.observations = requireNonNull(observations, "observations");
            return this;
        }

        /** Adds an interceptor for the enqueues and handlers of this store. The first runs outermost, inside tracing. */
        public Builder interceptor(Interceptor interceptor) {
            interceptors.add(requireNonNull(interceptor, "interceptor"));
            return this;
        }

        /**
         * Adds headers, such as a tenant, that pass from a handled message to those that are enqueued while it is
         * handled, unless they have their own. Messages share a transaction only if they agree in all of these.
         */
        public Builder passHeaders(String... names) {
            passedHeaders.addAll(List.of(names));
            return this;
        }

        /** Sets the largest payload to send. The default is 16 MiB, which is RabbitMQ 4's {@code max_message_size}. */
        public Builder maxPayloadBytes(int maxPayloadBytes) {
            this.maxPayloadBytes = maxPayloadBytes;
            return this;
        }

        /**
         * Has this store's relays keep each message for so long after it was sent, to be looked up and sent again. The
         * default is zero, which keeps none. Set it for every relay of the outbox.
         */
        public Builder keepSent(Duration retention) {
            this.keepSent = requireNonNull(retention, "retention");
            return this;
        }

        /** Sets how long operators' actions, and the originals of mended messages, stay readable; 30 days by default. */
        public Builder actionRetention(Duration retention) {
            this.actionRetention = requireNonNull(retention, "retention");
            return this;
        }

        /** Sets how long a look-up shows a failed attempt with its error; 7 days by default. Zero records none. */
        public Builder failureRetention(Duration retention) {
            this.failureRetention = requireNonNull(retention, "retention");
            return this;
        }

        /** Lets a framework's transaction manager run the handlers' transactions. */
        public Builder handlerTransactions(HandlerTransactions transactions) {
            this.transactions = requireNonNull(transactions, "transactions");
            return this;
        }

        /**
         * Builds the store, without any I/O.
         *
         * @throws IllegalArgumentException with every mistake in the description
         */
        public JdbcStore build() {
            Problems problems = new Problems("JdbcStore")
                    .check(
                            schema == null || schema.matches("[A-Za-z0-9_-]{1,63}"),
                            "schema is " + Text.quote(schema) + "; use up to 63 letters, digits, '_' and '-'")
                    .check(
                            tablePrefix.matches("[a-z_][a-z0-9_]{0,29}"),
                            "tablePrefix is " + Text.quote(tablePrefix)
                                    + "; use 1 to 30 lower-case letters, digits and '_', with no digit first")
                    .checkRange("maxPayloadBytes", maxPayloadBytes, 1, 512 << 20);
            for (String own : List.of(Limits.ORDERING_KEY_HEADER, Limits.RETRY_HEADER, Limits.CAUSATION_HEADER)) {
                problems.check(!passedHeaders.contains(own), "passHeaders has " + own + ", which the library writes");
            }
            checkRetention(problems, "keepSent", keepSent, Duration.ZERO);
            checkRetention(problems, "actionRetention", actionRetention, Duration.ofMillis(1));
            checkRetention(problems, "failureRetention", failureRetention, Duration.ZERO);
            if (name != null) {
                problems.checkName(name, true);
            }
            problems.throwIfAny();
            return new JdbcStore(this);
        }

        private static void checkRetention(Problems problems, String setting, Duration value, Duration least) {
            problems.check(
                    value.compareTo(least) >= 0 && value.toDays() <= 36_500,
                    setting + " is " + Text.of(value) + "; it must be from " + Text.of(least) + " to 100 years");
        }
    }
}
