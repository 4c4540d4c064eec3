package io.rabbitoutbox.spring;

import static io.rabbitoutbox.spring.OutboxProperties.ifSet;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.jdbc.HandlerTransactions;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.spring.actuator.EndpointConfiguration;
import io.rabbitoutbox.spring.broker.HostTopology;
import io.rabbitoutbox.spring.broker.RabbitClientBeans;
import io.rabbitoutbox.spring.broker.RabbitSettings;
import io.rabbitoutbox.spring.health.Boot3Health;
import io.rabbitoutbox.spring.health.Boot4Health;
import io.rabbitoutbox.spring.transaction.ManagedTransactions;
import io.rabbitoutbox.spring.transaction.OutboxDataSource;
import io.rabbitoutbox.spring.transaction.TransactionWatcher;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.util.ClassUtils;

/** Declares the starter's beans. Each but the runtime gives way to a bean of the same type that the application declares. */
@AutoConfiguration
@EnableConfigurationProperties(OutboxProperties.class)
@Import({Boot3Health.class, Boot4Health.class, EndpointConfiguration.class})
public final class OutboxAutoConfiguration {
    private final OutboxProperties properties;
    private final ConfigurableListableBeanFactory beans;

    OutboxAutoConfiguration(OutboxProperties properties, ConfigurableListableBeanFactory beans) {
        this.properties = properties;
        this.beans = beans;
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TransactionWatcher outboxTransactionWatcher() {
        return new TransactionWatcher();
    }

    @Bean
    @ConditionalOnMissingBean(HandlerTransactions.class)
    ManagedTransactions outboxHandlerTransactions() {
        return new ManagedTransactions(dataSource(), beans);
    }

    /** Waits for the application's migrations: its Flyway would refuse a schema that our tables have made non-empty. */
    @Bean
    @ConditionalOnMissingBean(Store.class)
    @DependsOnDatabaseInitialization
    JdbcStore outboxStore(
            HandlerTransactions transactions,
            ObjectProvider<Interceptor> interceptors,
            ObjectProvider<MeterRegistry> meters,
            ObjectProvider<ObservationRegistry> observations) {
        JdbcStore.Builder builder = JdbcStore.builder(dataSource().target()).handlerTransactions(transactions);
        ifSet(properties.schema(), builder::schema);
        ifSet(properties.tablePrefix(), builder::tablePrefix);
        ifSet(properties.name(), builder::name);
        ifSet(properties.maxPayloadBytes(), size -> builder.maxPayloadBytes(Math.toIntExact(size.toBytes())));
        ifSet(properties.keepSent(), builder::keepSent);
        ifSet(properties.failureRetention(), builder::failureRetention);
        ifSet(properties.actionRetention(), builder::actionRetention);
        builder.passHeaders(properties.passHeaders().toArray(String[]::new));
        interceptors.orderedStream().forEach(builder::interceptor);
        meters.ifUnique(builder::meterRegistry);
        observations.ifUnique(builder::observationRegistry);
        return properties.migrate() ? builder.build().migrateWithoutFlyway() : builder.build();
    }

    @Bean
    @ConditionalOnMissingBean
    OutboxTemplate outboxTemplate(Store store, ObjectProvider<MessageType<?>> types) {
        return new OutboxTemplate(store, dataSource().target(), types::stream);
    }

    @Bean
    static EventForwarder outboxEventForwarder(ConfigurableListableBeanFactory beans) {
        return new EventForwarder(beans);
    }

    @Bean
    @ConditionalOnMissingBean
    InboxTemplate inboxTemplate(Store store, JsonCodecs json) {
        return new InboxTemplate(
                store, dataSource().target(), properties.inbox().retention(), json);
    }

    @Bean
    @ConditionalOnMissingBean
    JsonCodecs outboxJsonCodecs() {
        return new ApplicationJson(beans);
    }

    @Bean
    @ConditionalOnMissingBean
    Parking outboxParking(Store store) {
        return Parking.of(store);
    }

    @Bean
    @ConditionalOnMissingBean
    Lookup outboxLookup(Store store) {
        return Lookup.of(store);
    }

    @Bean
    @ConditionalOnMissingBean
    SentMessages outboxSentMessages(Store store) {
        return SentMessages.of(store);
    }

    @Bean
    @ConditionalOnMissingBean
    ActionLog outboxActionLog(Store store) {
        return ActionLog.of(store);
    }

    @Bean
    @ConditionalOnMissingBean
    Monitor outboxMonitor(Store store) {
        return Monitor.of(store);
    }

    @Bean
    @ConditionalOnMissingBean
    Control outboxControl(Store store, Broker broker) {
        return Control.of(store, broker);
    }

    @Bean
    @ConditionalOnMissingBean(Broker.class)
    Rabbit outboxBroker(ApplicationContext context) {
        Rabbit.Builder builder = RabbitSettings.builder(context);
        ifSet(context.getEnvironment().getProperty("spring.application.name"), builder::connectionName);
        ifSet(properties.amqp().confirmTimeout(), builder::confirmTimeout);
        if (properties.amqp().verifyOnly()) {
            builder.verifyOnly();
        }
        if (properties.amqp().certificateLogin()) {
            builder.certificateLogin();
        }
        return RabbitClientBeans.build(builder, context);
    }

    @Bean
    OutboxRuntime outboxRuntime(Store store, Broker broker) {
        boolean besideSpringAmqp = broker instanceof Rabbit
                && ClassUtils.isPresent(
                        "org.springframework.amqp.core.AmqpAdmin", getClass().getClassLoader());
        return new OutboxRuntime(
                new RuntimeFactory(beans, properties, store, broker, dataSource()),
                besideSpringAmqp ? () -> HostTopology.declare(beans) : () -> {},
                properties.startupTimeout());
    }

    private OutboxDataSource dataSource() {
        String name = properties.dataSource();
        return new OutboxDataSource(
                name == null ? beans.getBean(DataSource.class) : beans.getBean(name, DataSource.class));
    }
}
