package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.RetryLater;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.slf4j.helpers.BasicMDCAdapter;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.stereotype.Component;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;

/** A service with a schema and a pool for each tenant. */
class TenantTest {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    static {
        // The tests' logging back end keeps no MDC. The first call lets it set its own, which the second replaces.
        MDC.clear();
        ReflectionTestUtils.invokeMethod(MDC.class, "setMDCAdapter", new BasicMDCAdapter());
    }

    @Component
    static class Tenants implements Interceptor {
        @Override
        public void aroundEnqueue(Enqueueing enqueueing) throws SQLException {
            String tenant = TENANT.get();
            enqueueing.proceed(message -> tenant == null ? message : message.withHeader("tenant", tenant));
        }

        @Override
        public void aroundTransaction(Handling handling) throws Exception {
            TENANT.set(handling.header("tenant"));
            try {
                handling.proceed();
            } finally {
                TENANT.remove();
            }
        }
    }

    static class Greeter {
        @Autowired
        JdbcTemplate jdbc;

        @Autowired
        ApplicationEventPublisher events;

        @Autowired
        OutboxTemplate outbox;

        @OutboxListener("${unique}.greeter")
        void on(Delivery<Greeting> delivery) {
            jdbc.update("INSERT INTO greeted VALUES (?)", MDC.get("messageId"));
            if (delivery.id().equals("b1") && delivery.attempt() == 1) {
                throw new RetryLater(Duration.ZERO, "It comes back from a hold");
            }
            events.publishEvent(delivery.payload());
        }

        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        void beforeCommit(Greeting greeting) {
            outbox.enqueue(Message.to("", MDC.get("messageId"), new byte[0]).withDelay(Duration.ofHours(1)));
        }
    }

    @Test
    void theTenantIsSetFromBeforeTheTransactionOpensUntilItsCommit() {
        try (Database database = Servers.postgres().newDatabase();
                HikariDataSource shared = pool(database, "public");
                HikariDataSource a = pool(database, "a");
                HikariDataSource b = pool(database, "b");
                Host host = Host.of(Greeting.Type.class, Tenants.class, Greeter.class)
                        .on(database)
                        .withBean("dataSource", DataSource.class, routing(shared, Map.of("a", a, "b", b)))
                        .with("outbox.schema", "public")
                        .with("outbox.pass-headers", "tenant")
                        .start()) {
            Host.jdbc(database)
                    .execute("CREATE SCHEMA a CREATE TABLE greeted (id text);"
                            + " CREATE SCHEMA b CREATE TABLE greeted (id text)");

            for (String id : new String[] {"a1", "b1", "x1", "a2"}) {
                Message message = Greeting.message(host, "Ada").withId(id).withCorrelationId("of-" + id);
                host.transactions().executeWithoutResult(status -> {
                    TENANT.set(id.substring(0, 1));
                    host.bean(OutboxTemplate.class).enqueue(message);
                    TENANT.remove();
                });
            }

            // A job has no tenant of its own, and names one for each message.
            host.transactions()
                    .executeWithoutResult(status -> host.bean(OutboxTemplate.class)
                            .enqueue(Greeting.message(host, "Ada").withId("b2").withHeader("tenant", "b")));

            host.awaitRows("outbox_inbox", 4);
            assertThat(host.column("SELECT id FROM a.greeted")).containsExactlyInAnyOrder("a1", "a2");
            assertThat(host.column("SELECT id FROM b.greeted")).containsExactlyInAnyOrder("b1", "b2");
            assertThat(host.column("SELECT headers || properties FROM outbox_message WHERE routing_key = 'b1'"))
                    .singleElement()
                    .asString()
                    .contains("\"tenant\":\"b\"", "\"causation-id\":\"b1\"", "of-b1");
        }
    }

    private static DataSource routing(DataSource shared, Map<Object, Object> byTenant) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return TENANT.get();
            }
        };
        routing.setDefaultTargetDataSource(shared);
        routing.setTargetDataSources(byTenant);
        routing.setLenientFallback(false);
        return routing;
    }

    private static HikariDataSource pool(Database database, String schema) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(database.jdbcUrl());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setSchema(schema);
        pool.setMinimumIdle(1);
        return pool;
    }
}
