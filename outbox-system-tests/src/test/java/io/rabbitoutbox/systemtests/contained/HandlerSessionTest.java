package io.rabbitoutbox.systemtests.contained;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.systemtests.support.Tenants;
import io.rabbitoutbox.systemtests.support.Watched;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Handlers that change their role, schema or catalog, as multi-tenant services do. */
class HandlerSessionTest {
    private static final int MESSAGES = 4;

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String tenant = Service.unique("tenant").replace('-', '_');

    /** Each way has a store of its own, which has not seen a handler move before. */
    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB", "MYSQL"})
    void ourStatementsFindTheirTablesDuringAndAfterSuchAHandler(Engine engine) throws Exception {
        try (Service service = new Service(engine, pool -> pool.setMaximumPoolSize(1))) {
            createTenant(service);
            for (Map.Entry<String, Service.Work> way : ways(engine).entrySet()) {
                for (boolean managed : List.of(false, true)) {
                    JdbcStore store = managed
                            ? service.storeWithManagedTransactions()
                            : JdbcStore.builder(service.pool)
                                    .meterRegistry(service.meters)
                                    .build();
                    handleAll(
                            service,
                            store,
                            managed ? unseen(way.getValue()) : way.getValue(),
                            way.getKey() + (managed ? ", managed" : ""));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB", "MYSQL"})
    void theInboxAloneRecordsTheIdWhereItsWorkBeganAndLeavesTheSessionAsTheWorkSetIt(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Inbox inbox = Inbox.of("webhook", service.store)) {
            createTenant(service);
            for (Map.Entry<String, Service.Work> way : ways(engine).entrySet()) {
                try (Connection transaction = DriverManager.getConnection(
                        engine.url(service.database), service.database.user(), service.database.password())) {
                    transaction.setAutoCommit(false);
                    inbox.runOnce(
                            transaction, way.getKey(), () -> way.getValue().run(transaction));
                    Service.execute(transaction, "INSERT INTO effect VALUES ('x')");
                    transaction.commit();
                }
            }

            assertThat(service.rows("outbox_inbox WHERE unfinished = 0"))
                    .isEqualTo(ways(engine).size());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void aTenantsTablesOfTheSameNamesAreLeftAlone(Engine engine) throws Exception {
        try (Service service = new Service(engine, pool -> pool.setMaximumPoolSize(1))) {
            createTenant(service);
            JdbcStore.builder(service.pool).schema(tenant).build().migrateWithoutFlyway();
            Service.Work enter =
                    ways(engine).get(engine == Engine.H2 || engine == Engine.POSTGRES ? "setSchema" : "setCatalog");

            handleAll(service, service.store, enter, "own transactions");
            handleAll(service, service.storeWithManagedTransactions(), unseen(enter), "managed");

            assertThat(service.rows(tenant + ".outbox_inbox") + service.rows(tenant + ".outbox_message"))
                    .isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void aLoginThatHasOurTablesThroughItsDefaultRoleMayTakeAnotherRole(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            createTenant(service);
            HikariDataSource pool = (HikariDataSource) service.login();
            pool.setMaximumPoolSize(1);
            String user = pool.getUsername();
            for (String sql : List.of(
                    "CREATE ROLE $_own",
                    "CREATE ROLE $",
                    "GRANT ALL ON " + service.column("SELECT DATABASE()").get(0) + ".* TO $_own",
                    "GRANT ALL ON $.* TO $",
                    "GRANT $_own TO " + user,
                    "GRANT $ TO " + user,
                    "SET DEFAULT ROLE $_own " + (engine == Engine.MYSQL ? "TO " : "FOR ") + user)) {
                service.execute(sql.replace("$", tenant));
            }
            JdbcStore store =
                    JdbcStore.builder(pool).meterRegistry(service.meters).build();

            handleAll(service, store, sql("SET ROLE $", "USE $"), "role");
        }
    }

    @ParameterizedTest
    @CsvSource({"POSTGRES, false, 1", "POSTGRES, true, 2", "MARIADB, false, 1", "MARIADB, true, 2"})
    void aHandlerThatChangesNothingCostsNoFurtherStatement(Engine engine, boolean managed, int statements)
            throws Exception {
        try (Service service = new Service(engine)) {
            AtomicInteger prepared = new AtomicInteger();
            DataSource pool = Watched.pool(service.pool, sql -> sql, method -> {
                if (method.endsWith("Statement")
                        && Thread.currentThread().getName().endsWith("-worker")) {
                    prepared.incrementAndGet();
                }
            });
            JdbcStore.Builder store = JdbcStore.builder(pool).meterRegistry(service.meters);
            if (managed) {
                store.handlerTransactions(work -> {
                    try (Connection connection = pool.getConnection()) {
                        connection.setAutoCommit(false);
                        work.run(connection);
                        connection.commit();
                    }
                });
            }
            String queue = Service.unique("s");
            service.start(Subscription.builder(queue, store.build(), service.rabbit)
                    .retryDelays()
                    .onAny(Codec.text(), (delivery, transaction) -> {}));
            for (int n = 1; n <= 3; n++) {
                int handled = n;
                prepared.set(0);
                client.publish("", queue, PlainClient.withId("m" + n), "");
                Service.eventually().until(() -> service.count("handled") == handled);
            }

            assertThat(prepared).hasValue(statements);
        }
    }

    /** Each tenant has a pool whose connections are in its schema, and the data source chooses by the thread's tenant. */
    @ParameterizedTest
    @CsvSource({"H2, false", "POSTGRES, false", "POSTGRES, true", "MARIADB, true", "MYSQL, false"})
    void anInterceptorCanRouteAHandlerToItsTenantsPool(Engine engine, boolean managed) throws Exception {
        try (Service service = new Service(engine)) {
            Map<String, DataSource> pools = new HashMap<>();
            for (String name : List.of("a", "b")) {
                service.commit(sql("CREATE SCHEMA $_" + name, "CREATE TABLE $_" + name + ".effect (name varchar(50))"));
                pools.put(name, poolIn(service, tenant + "_" + name));
            }
            Tenants tenants = new Tenants();
            DataSource routing = tenants.routing(service.pool, pools);
            JdbcStore.Builder builder = tenants.store(routing).meterRegistry(service.meters);
            JdbcStore store = (managed ? builder.handlerTransactions(Service.managedOn(routing)) : builder).build();
            String queue = client.queue();
            service.start(Subscription.builder(queue, store, service.rabbit)
                    .queue(WorkQueue.existing(queue))
                    .retryDelays()
                    .concurrency(1)
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        Outbox.of(store).enqueue(transaction, Messages.toQueue("out", ""));
                        Service.execute(transaction, "INSERT INTO effect VALUES (?)", delivery.id());
                        if (delivery.id().equals("b1")) {
                            throw new IOException("planned");
                        }
                    }));

            for (String id : List.of("a0", "b0", "x0", "b1", "a1", "a0", "b2")) {
                client.publish("", queue, PlainClient.withId(id).headers(Map.of("tenant", id.substring(0, 1))), "");
            }

            Service.eventually().until(() -> service.count("handled") == 4);
            assertThat(service.column("SELECT name FROM " + tenant + "_a.effect"))
                    .containsExactlyInAnyOrder("a0", "a1");
            assertThat(service.column("SELECT name FROM " + tenant + "_b.effect"))
                    .containsExactlyInAnyOrder("b0", "b2");
            assertThat(service.rows("outbox_message")).isEqualTo(4);
            assertThat(service.awaitParked(2))
                    .extracting(ParkedMessage::error)
                    .satisfiesExactly(
                            unknown -> assertThat(unknown).contains("No pool for x"),
                            failed -> assertThat(failed).contains("planned"));
        }
    }

    private static DataSource poolIn(Service service, String schema) {
        HikariDataSource pool = service.own(new HikariDataSource());
        service.pool.copyStateTo(pool);
        pool.setPoolName(schema);
        pool.setMaximumPoolSize(1);
        pool.setConnectionInitSql(
                switch (service.engine) {
                    case H2 -> "SET SCHEMA " + schema;
                    case POSTGRES -> "SET search_path = " + schema;
                    default -> "USE " + schema;
                });
        return pool;
    }

    private Map<String, Service.Work> ways(Engine engine) {
        Service.Work schema =
                transaction -> transaction.setSchema(engine == Engine.H2 ? tenant.toUpperCase(Locale.ROOT) : tenant);
        return switch (engine) {
            case H2 -> Map.of("setSchema", schema, "SET SCHEMA", sql("SET SCHEMA $"));
            case POSTGRES ->
                Map.of(
                        "setSchema", schema,
                        "local", sql("SET LOCAL ROLE $", "SET LOCAL search_path = $"),
                        "session", sql("SET ROLE $", "SET search_path = $"),
                        "function", sql("SELECT public.enter_tenant()"));
            default -> Map.of("setCatalog", transaction -> transaction.setCatalog(tenant), "USE", sql("USE $"));
        };
    }

    /** A framework's repositories use the connection without the library's guard. */
    private static Service.Work unseen(Service.Work work) {
        return transaction -> work.run(transaction.unwrap(Connection.class));
    }

    private Service.Work sql(String... statements) {
        return transaction -> {
            for (String statement : statements) {
                Service.execute(transaction, statement.replace("$", tenant));
            }
        };
    }

    private void createTenant(Service service) {
        service.commit(sql("CREATE SCHEMA $", "CREATE TABLE $.effect (name varchar(50))"));
        if (service.engine == Engine.POSTGRES) {
            service.commit(
                    sql(
                            "CREATE ROLE $",
                            "GRANT USAGE ON SCHEMA $ TO $",
                            "GRANT ALL ON $.effect TO $",
                            "CREATE FUNCTION enter_tenant() RETURNS text LANGUAGE sql AS 'SELECT set_config(''search_path'', ''$'', false)'"));
        }
    }

    /** The handler enqueues between its own statements. One message fails for good, and is parked by our statements. */
    private void handleAll(Service service, JdbcStore store, Service.Work enterTenant, String way) throws Exception {
        String queue = client.queue();
        long before = service.count("handled") + service.count("parked");
        Subscription subscription = service.start(Subscription.builder(queue, store, service.rabbit)
                .queue(WorkQueue.existing(queue))
                .retryDelays()
                .concurrency(1)
                .onAny(Codec.text(), (delivery, transaction) -> {
                    enterTenant.run(transaction);
                    Outbox.of(store)
                            .enqueue(
                                    transaction,
                                    Messages.toQueue(queue + "-out", "").withOrderingKey("key"));
                    Service.execute(transaction, "INSERT INTO effect VALUES (?)", queue);
                    if (delivery.id().equals("m1")) {
                        throw new IOException("planned");
                    }
                }));
        for (String id : Messages.labels("m", MESSAGES)) {
            client.publish("", queue, PlainClient.withId(id), "");
        }
        Service.eventually()
                .untilAsserted(() -> assertThat(service.count("handled") + service.count("parked"))
                        .as(way + ": " + subscription.health())
                        .isEqualTo(before + MESSAGES));
        assertThat(Parking.of(store).list(ParkedFilter.all().withSubscription(queue), 10))
                .extracting(ParkedMessage::error)
                .as(way)
                .singleElement()
                .asString()
                .startsWith("java.io.IOException: planned");
        subscription.close();
        service.pool.getHikariPoolMXBean().softEvictConnections();
        assertThat(List.of(
                        service.rows(tenant + ".effect WHERE name = '" + queue + "'"),
                        service.rows("outbox_message WHERE routing_key = '" + queue + "-out'"),
                        service.rows("outbox_inbox WHERE unfinished = 0 AND subscription = '" + queue + "'")))
                .as(way)
                .containsOnly(MESSAGES - 1L);
    }
}
