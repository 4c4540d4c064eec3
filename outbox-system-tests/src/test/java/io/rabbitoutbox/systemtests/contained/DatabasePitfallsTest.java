package io.rabbitoutbox.systemtests.contained;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.Gauge;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.systemtests.support.Watched;
import io.rabbitoutbox.topology.WorkQueue;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What databases, drivers and pools do that would lose or stall messages if the library did not allow for it. */
class DatabasePitfallsTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final List<String> handled = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void onlyTheInboxsOwnConflictMeansADuplicate(Engine engine) throws Exception {
        try (Service service = new Service(engine, pool -> pool.addDataSourceProperty("useAffectedRows", "true"))) {
            service.execute("CREATE TABLE effect (name varchar(50) PRIMARY KEY)");
            service.start(service.subscription(queue)
                    .concurrency(1)
                    .retryDelays()
                    .onAny(
                            Codec.text(),
                            (delivery, transaction) ->
                                    Service.execute(transaction, "INSERT INTO effect VALUES ('same')")));

            for (String id : List.of("one", "one", "other")) {
                client.publish("", queue, PlainClient.withId(id), "");
            }

            assertThat(service.awaitParked(1).get(0).messageId()).isEqualTo("other");
            assertThat(List.of(service.count("handled"), service.count("duplicate")))
                    .containsExactly(1L, 1L);
        }
    }

    @Test
    void listsReachPostgresInTheSimpleProtocolToo() throws Exception {
        try (Service service =
                new Service(Engine.POSTGRES, pool -> pool.addDataSourceProperty("preferQueryMode", "simple"))) {
            service.start(service.subscription(queue)
                    .ordered()
                    .onAnyBatch(
                            Codec.text(),
                            (deliveries, transaction) ->
                                    deliveries.forEach(delivery -> handled.add(delivery.payload()))));
            service.enqueue(
                    Messages.numbered(300, n -> Messages.toQueue(queue, "m" + n).withOrderingKey("key" + n)));
            service.start(service.relay());

            service.awaitEmptyOutbox();
            Service.eventually().until(() -> service.count("handled") == 300);
            assertThat(handled).containsExactlyInAnyOrderElementsOf(Messages.labels("m", 300));
        }
    }

    @Test
    void aLostRaceSpendsNoAttemptWhateverItsCode() throws Exception {
        Map<String, SQLException> races = new ConcurrentHashMap<>(Map.of(
                "serialization", new SQLException("", "40001"),
                "deadlock", new SQLException("", "40P01"),
                "lock wait", new SQLException("", "HY000", 1205),
                "InnoDB deadlock", new SQLException("", "40001", 1213),
                "snapshot isolation", new SQLException("", "HY000", 1020)));
        try (Service service = new Service(Engine.H2)) {
            AtomicReference<SQLException> next = new AtomicReference<>();
            DataSource pool = Watched.pool(service.pool, sql -> sql, method -> {
                if (method.equals("nativeSQL") && next.get() != null) {
                    throw next.get();
                }
            });
            JdbcStore store =
                    JdbcStore.builder(pool).meterRegistry(service.meters).build();
            service.start(Subscription.builder(queue, store, service.rabbit)
                    .retryDelays()
                    .concurrency(1)
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        next.set(races.remove(delivery.id()));
                        try {
                            transaction.nativeSQL("");
                        } catch (SQLException race) {
                            throw new IllegalStateException(race);
                        }
                    }));

            for (String id : List.copyOf(races.keySet())) {
                client.publish("", queue, PlainClient.withId(id), "");
            }

            Service.eventually().until(() -> service.count("handled") == 5);
        }
    }

    @Test
    void connectionsLeftReadOnlyByAFailoverPublishNothingAndAreReplaced() throws Exception {
        try (Service primary = new Service(Engine.POSTGRES)) {
            String setting = "ALTER DATABASE "
                    + primary.column("SELECT current_database()").get(0) + " SET default_transaction_read_only = ";
            primary.start(primary.relay().declare(WorkQueue.quorum(queue))).close();
            primary.enqueue(Messages.toQueue(queue, "").withId("one"));
            try (Connection admin = primary.database.connect()) {
                // It applies to the connections that are opened from here on, for as long as they live.
                Service.execute(admin, setting + "on");
                Service service = primary.twin(Rabbit.of(Servers.rabbit().uri()), pool -> pool.setMaximumPoolSize(2));
                Relay relay = service.own(service.relay().retryDelays().build()).start();
                service.own(noting(service.subscription(queue)).build()).start();
                Service.eventually().until(() -> relay.health().toString().contains("read-only"));
                assertThat(service.count("confirmed")).isZero();

                Service.execute(admin, setting + "off");

                Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("one"));
                assertThat(service.count("confirmed")).isOne();
            }
        }
    }

    /** A function of the same name, earlier in the search path, moves the database's clock away from the JVM's. */
    @ParameterizedTest
    @ValueSource(ints = {-5, 5})
    void leasesAndDelaysGoByTheDatabasesClock(int minutes) throws Exception {
        Consumer<HikariConfig> skewed = pool -> pool.setConnectionInitSql("SET search_path = public, pg_catalog");
        try (Service service = new Service(Engine.POSTGRES)) {
            service.execute("CREATE FUNCTION public.statement_timestamp() RETURNS timestamptz STABLE LANGUAGE sql"
                    + " AS $$ SELECT pg_catalog.statement_timestamp() + interval '" + minutes + " minutes' $$");
            List<PlainClient.Got> got = client.listen(client.queue(queue, Map.of()));
            Service leader = service.twin(Rabbit.of(Servers.rabbit().uri()), skewed);
            Service standby = service.twin(Rabbit.of(Servers.rabbit().uri()), skewed);
            leader.start(leader.relay());
            standby.start(standby.relay());
            Instant start = Instant.now();

            standby.enqueue(Messages.toQueue(queue, "").withDelay(ofMillis(500)));

            Service.eventually().until(() -> !got.isEmpty() && leader.count("confirmed") == 1);
            assertThat(Instant.now()).isAfter(start.plusMillis(500));
            assertThat(service.rows("outbox_relay WHERE abs(extract(epoch FROM expires_at - now())) > 200"))
                    .isEqualTo(2);
        }
    }

    @Test
    void commitsWhoseRepliesAreLostAreNotTakenForCrashes() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            ThreadLocal<Boolean> noting = ThreadLocal.withInitial(() -> false);
            AtomicInteger lostReplies = new AtomicInteger();
            DataSource pool = Watched.pool(
                    service.pool,
                    sql -> {
                        noting.set(sql.matches("(?s)(INSERT INTO|UPDATE) outbox_suspect.*"));
                        return sql;
                    },
                    method -> {
                        if (method.equals("commit") && noting.get() && lostReplies.incrementAndGet() <= 3) {
                            throw new SQLException("The link broke", "08006");
                        }
                    });
            JdbcStore store =
                    JdbcStore.builder(pool).meterRegistry(service.meters).build();
            redeliver(service, "healthy");

            service.start(
                    noting(Subscription.builder(queue, store, service.rabbit).queue(WorkQueue.classic(queue))));

            Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("healthy"));
            assertThat(lostReplies).hasValue(4);
            Service.eventually().until(() -> service.rows("outbox_suspect") == 0);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aMessageThatThreeProcessesDiedOfIsParkedUnrunAndItsNeighbourIsHandled(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            service.execute(
                    "INSERT INTO outbox_suspect VALUES (?, 'killer', 3, '2100-01-01'), (?, 'neighbour', 1, '2100-01-01')",
                    queue,
                    queue);
            redeliver(service, "killer", "neighbour");

            service.start(noting(service.subscription(queue).queue(WorkQueue.classic(queue))));

            assertThat(service.awaitParked(1).get(0).cause()).isEqualTo(ParkCause.CRASHED);
            Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("neighbour"));
        }
    }

    @Test
    void aBusinessTransactionNotifiesNobodyAndAScrapeRunsNoQuery() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            List<String> onThisThread = new ArrayList<>();
            Thread test = Thread.currentThread();
            DataSource pool = Watched.pool(
                    service.pool,
                    sql -> {
                        if (Thread.currentThread().equals(test)) {
                            onThisThread.add(sql.toLowerCase(Locale.ROOT));
                        }
                        return sql;
                    },
                    method -> {});
            JdbcStore store =
                    JdbcStore.builder(pool).meterRegistry(service.meters).build();
            service.start(Relay.builder(store, service.rabbit).retryDelays(ofHours(1)));
            onThisThread.clear();

            try (Connection transaction = pool.getConnection()) {
                transaction.setAutoCommit(false);
                Outbox.of(store)
                        .enqueue(
                                transaction,
                                Messages.numbered(
                                        3, n -> Messages.toQueue("nowhere", "").withOrderingKey("k")));
                transaction.commit();
            }
            assertThat(onThisThread).anyMatch(sql -> sql.contains("insert")).noneMatch(sql -> sql.contains("notify"));
            assertThat(service.rows("pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid WHERE p.prosrc ILIKE '%notify%'"))
                    .isZero();

            onThisThread.clear();
            Gauge backlog = service.meters.get("outbox.pending.messages").gauge();
            Service.eventually().pollInSameThread().until(() -> backlog.value() == 3);
            assertThat(onThisThread).isEmpty();
            assertThat(service.monitor.backlog(2).pending()).isEqualTo(2);
        }
    }

    @Test
    void aDatabaseThatCannotStoreEveryCharacterIsRefused() throws Exception {
        String name = Service.unique("latin").replace('-', '_');
        try (Database other = Engine.POSTGRES.newDatabase();
                Connection admin = other.connect()) {
            Service.execute(admin, "CREATE DATABASE " + name + " ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
            try (HikariDataSource pool = new HikariDataSource()) {
                pool.setJdbcUrl(other.jdbcUrl().replace(admin.getCatalog(), name));
                pool.setUsername(other.user());
                pool.setPassword(other.password());

                assertThatThrownBy(() -> JdbcStore.of(pool).migrate())
                        .isInstanceOf(SetupException.class)
                        .hasMessageContainingAll("LATIN1", "UTF8");
            } finally {
                Service.execute(admin, "DROP DATABASE " + name + " WITH (FORCE)");
            }
        }
    }

    private Subscription.Builder noting(Subscription.Builder subscription) {
        return subscription.retryDelays().onAny(Codec.text(), (delivery, transaction) -> handled.add(delivery.id()));
    }

    /** Leaves messages in a classic queue as a consumer that died would. */
    private void redeliver(Service service, String... ids) throws Exception {
        service.rabbit.ports().declare(WorkQueue.classic(queue), false);
        client.leaveAsRedelivered(queue, List.of(ids));
    }
}
