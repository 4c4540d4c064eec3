package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.HandlerTransactions;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.spring.health.SetupFailureAnalyzer;
import io.rabbitoutbox.subscription.Subscription;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class SettingsTest {
    private static Host greeter(Class<?>... more) {
        return Host.of(Stream.concat(Stream.of(Greeting.Type.class, Greeting.Listener.class), Stream.of(more))
                .toArray(Class<?>[]::new));
    }

    @ParameterizedTest
    @CsvSource({
        "outbox.relay.enabled, subscription %s.greeter",
        "outbox.subscriptions.enabled, relay",
        "outbox.subscriptions.named[%s.greeter].enabled, relay"
    })
    void eachPartCanBeSwitchedOff(String property, String remaining) {
        Host host = greeter();
        try (Host started = host.with(property.formatted(host.unique), false).start()) {
            assertThat(started.bean(OutboxRuntime.class).health()).containsOnlyKeys(remaining.formatted(host.unique));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "outbox.relay.partitons, 2, outbox.relay.partitons",
        "outbox.relay.partitions, 0, partitions is 0",
        "outbox.subscriptions.defaults.concurrency, 0, concurrency is 0",
        "outbox.subscriptions.defaults.retry-later-limit, -1, retryLaterLimit is",
        "outbox.subscriptions.defaults.stall-threshold, 0s, stallThreshold is",
        "outbox.subscriptions.defaults.handler-timeout, 0s, handlerTimeout is",
        "outbox.subscriptions.named.greter.concurrency, 2, but the subscriptions are",
        "outbox.keep-sent, -1s, keepSent is",
        "outbox.table-prefix, a;b, tablePrefix",
        "outbox.migrate, false, are missing"
    })
    void aBadSettingFailsTheStart(String property, String value, String message) {
        assertThatThrownBy(greeter().with(property, value)::start).rootCause().hasMessageContaining(message);
    }

    @Test
    void outdatedTablesAreReportedWithThePropertyThatMigrates() {
        try (Database database = Database.h2()) {
            JdbcTemplate jdbc = Host.jdbc(database);
            JdbcStore.builder(jdbc.getDataSource()).build().migrateWithoutFlyway();
            jdbc.update("UPDATE outbox_format SET revision = 1");
            Throwable failure = catchThrowable(greeter().on(database).with("outbox.migrate", false)::start);
            assertThat(new SetupFailureAnalyzer().analyze(failure).getDescription())
                    .contains("earlier version", "Set outbox.migrate to true");
        }
    }

    static class OwnBeans {
        @Bean
        Relay ownRelay(Store store, Broker broker) {
            return Relay.builder(store, broker).partitions(3).build();
        }

        @Bean
        Subscription ownSubscription(Store store, Broker broker, MessageType<Greeting> type) {
            return Subscription.builder(type.exchange().name() + ".own", store, broker)
                    .on(type, (delivery, transaction) -> {})
                    .build();
        }

        @Bean
        JdbcStore ownStore(DataSource dataSource, HandlerTransactions transactions) {
            return JdbcStore.builder(dataSource)
                    .tablePrefix("own_")
                    .handlerTransactions(transactions)
                    .build()
                    .migrateWithoutFlyway();
        }
    }

    @Test
    void theApplicationsBeansReplaceOurs() {
        try (Rabbit rabbit = Rabbit.of(Servers.rabbit().uri());
                Host host = greeter(OwnBeans.class)
                        .withBean(
                                "ownBroker",
                                Broker.class,
                                ProxyFactory.getProxy(Broker.class, new SingletonTargetSource(rabbit)))
                        .with("spring.rabbitmq.addresses", "not a host")
                        .start()) {
            Greeting.assertArrives(host);
            host.awaitRows("own_inbox", 2);
            assertThat(host.rows("own_lease")).isEqualTo(3);
            assertThat(host.context().getBeanNamesForType(Rabbit.class)).isEmpty();
        }
    }

    static class TwoDataSources {
        @Bean
        @Primary
        DataSource reports(Database h2) {
            return new DriverManagerDataSource(h2.jdbcUrl(), h2.user(), h2.password());
        }

        @Bean
        @Primary
        PlatformTransactionManager reportTransactions(DataSource reports) {
            return new DataSourceTransactionManager(reports);
        }

        @Bean
        DataSource orders(Environment settings) {
            return new TransactionAwareDataSourceProxy(new DriverManagerDataSource(
                    settings.getRequiredProperty("spring.datasource.url"),
                    settings.getRequiredProperty("spring.datasource.username"),
                    settings.getRequiredProperty("spring.datasource.password")));
        }

        @Bean
        PlatformTransactionManager orderTransactions(@Qualifier("orders") DataSource orders) {
            return new DataSourceTransactionManager(orders);
        }
    }

    @Test
    void usesTheNamedDataSourceAndItsManager() {
        try (Database h2 = Database.h2();
                Host host = greeter(TwoDataSources.class)
                        .withBean("h2", Database.class, h2)
                        .with("outbox.data-source", "orders")
                        .start()) {
            Message message = Greeting.message(host, "Ada");
            assertThatThrownBy(() -> host.enqueue(message)).hasMessageContaining("another DataSource");
            new TransactionTemplate(host.context().getBean("orderTransactions", PlatformTransactionManager.class))
                    .executeWithoutResult(
                            status -> host.bean(OutboxTemplate.class).enqueue(message));
            Host.eventually()
                    .until(() -> host.bean(Greeting.Listener.class).names.contains("Ada"));
        }
    }

    @Test
    void describesItsSettingsForIdes() throws IOException {
        Map<String, String> descriptions = new HashMap<>();
        for (Resource metadata : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            new ObjectMapper()
                    .readTree(metadata.getContentAsByteArray())
                    .path("properties")
                    .forEach(property -> descriptions.put(
                            property.path("name").asText(),
                            property.path("description").asText()));
        }
        descriptions.keySet().removeIf(name -> !name.startsWith("outbox."));
        assertThat(descriptions)
                .containsKeys("outbox.schema", "outbox.relay.enabled", "outbox.subscriptions.defaults.concurrency")
                .allSatisfy(
                        (name, description) -> assertThat(description).as(name).isNotBlank());
    }
}
