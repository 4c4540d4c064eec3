package io.rabbitoutbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A Boot application with the starter, on a new PostgreSQL database and the shared broker unless told otherwise. */
public final class Host implements AutoCloseable {
    static final String JPA = "HibernateJpa";
    private static final String BASICS = "Outbox|DataSource|DataSourceTransactionManager|JdbcTemplate|Transaction"
            + "|TransactionManagerCustomization|PropertyPlaceholder|Aop|Ssl";

    static {
        // Applications start side by side here, and Boot's logging set-up is not made for that.
        System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
        System.setProperty("liquibase.analytics.enabled", "false");
        System.setProperty("org.jooq.no-logo", "true");
    }

    /** Tests' queues and exchanges start with this, which is also the property {@code unique}. */
    final String unique = "t" + UUID.randomUUID().toString().substring(0, 8);

    private final SpringApplicationBuilder application;
    private final Map<String, Object> properties = new HashMap<>();
    private Database ownDatabase;
    private ConfigurableApplicationContext context;

    @EnableAutoConfiguration
    static class Automatic {}

    private Host(Class<?>... sources) {
        application = new SpringApplicationBuilder(sources).registerShutdownHook(false);
        with("unique", unique);
        with("spring.main.banner-mode", "off");
        with("spring.main.web-application-type", "none");
        with("spring.rabbitmq.addresses", address(Servers.rabbit().uri()));
        with("spring.datasource.hikari.minimum-idle", 1);
        with("spring.jpa.hibernate.ddl-auto", "create");
        with("spring.flyway.enabled", false);
        with("spring.liquibase.enabled", false);
        with("spring.liquibase.analytics-enabled", false);
        with("outbox.startup-timeout", "60s");
    }

    /** With every auto-configuration on the class path. */
    public static Host whole(Class<?> application) {
        return new Host(application);
    }

    /** With only the basic auto-configurations and those whose names match, which starts much sooner. */
    static Host of(String autoConfigurations, Class<?>... sources) {
        Host host = new Host(sources);
        host.application.sources(Automatic.class);
        String wanted = ".*\\.(" + BASICS + "|" + autoConfigurations + ")AutoConfiguration";
        return host.with(
                "spring.autoconfigure.exclude",
                ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                        .filter(name -> !name.matches(wanted))
                        .collect(Collectors.joining(",")));
    }

    static Host of(Class<?>... sources) {
        return of("", sources);
    }

    public static ConditionFactory eventually() {
        return await().atMost(ofSeconds(60)).pollDelay(Duration.ZERO).pollInterval(ofMillis(20));
    }

    /** Boot does not percent-decode an address. */
    static String address(String uri) {
        return URLDecoder.decode(uri, UTF_8);
    }

    static JdbcTemplate jdbc(Database database) {
        return new JdbcTemplate(new DriverManagerDataSource(database.jdbcUrl(), database.user(), database.password()));
    }

    /** Null removes the property. */
    Host with(String name, Object value) {
        properties.compute(name, (key, old) -> value);
        return this;
    }

    Host on(Database database) {
        return with("spring.datasource.url", database.jdbcUrl())
                .with("spring.datasource.username", database.user())
                .with("spring.datasource.password", database.password());
    }

    <T> Host withBean(String name, Class<T> type, Object bean) {
        ApplicationContextInitializer<GenericApplicationContext> register =
                fresh -> fresh.registerBean(name, type, () -> type.cast(bean));
        application.initializers(register);
        return this;
    }

    public Host start() {
        if (!properties.containsKey("spring.datasource.url")) {
            ownDatabase = Servers.postgres().newDatabase();
            on(ownDatabase);
        }
        try {
            context = application.properties(properties).run();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        return this;
    }

    ConfigurableApplicationContext context() {
        return context;
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public TransactionTemplate transactions() {
        return new TransactionTemplate(bean(PlatformTransactionManager.class));
    }

    void enqueue(Message... messages) {
        transactions().executeWithoutResult(status -> bean(OutboxTemplate.class).enqueue(List.of(messages)));
    }

    public List<String> column(String sql) {
        return bean(JdbcTemplate.class).queryForList(sql, String.class);
    }

    public int rows(String tableAndCondition) {
        return Integer.parseInt(
                column("SELECT COUNT(*) FROM " + tableAndCondition).get(0));
    }

    public void awaitRows(String tableAndCondition, int expected) {
        eventually()
                .untilAsserted(() -> assertThat(rows(tableAndCondition))
                        .as(tableAndCondition)
                        .isEqualTo(expected));
    }

    /** Reaches what has another package in Boot 3 than in Boot 4. */
    Object evaluate(String expression) {
        StandardEvaluationContext beans = new StandardEvaluationContext();
        beans.setBeanResolver(new BeanFactoryResolver(context));
        return new SpelExpressionParser().parseExpression(expression).getValue(beans);
    }

    @Override
    public void close() {
        if (context != null) {
            context.close();
        }
        if (ownDatabase != null) {
            ownDatabase.close();
        }
    }
}
