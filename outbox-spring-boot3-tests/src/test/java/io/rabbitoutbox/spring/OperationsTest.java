package io.rabbitoutbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;

class OperationsTest {
    private static final String HEALTH = "@healthEndpoint.healthForPath('outbox')";

    static class Traced {
        final CompletableFuture<String> traceId = new CompletableFuture<>();
        final CompletableFuture<String> json = new CompletableFuture<>();

        @Autowired
        Tracer tracer;

        @Autowired
        ApplicationEventPublisher events;

        @Autowired
        OutboxTemplate outbox;

        @OutboxListener("${unique}.traced")
        void on(Delivery<Greeting> delivery) {
            json.complete(delivery.payload().fullName() + " from "
                    + new String(delivery.message().payload(), UTF_8));
            traceId.complete(tracer.currentSpan().context().traceId());
            events.publishEvent(delivery.payload());
        }

        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        void beforeCommit(Greeting greeting) {
            outbox.enqueue(Message.to("", "before-commit", new byte[0]).withDelay(Duration.ofHours(1)));
        }
    }

    @Test
    void usesTheApplicationsMapperTracerAndMeters() {
        try (Host host = Host.of(
                        "Jackson|.*Observation|.*Metrics|.*MeterRegistry|SimpleMetricsExport|Brave|MicrometerTracing",
                        Greeting.Type.class,
                        Traced.class)
                .with("spring.jackson.property-naming-strategy", "SNAKE_CASE")
                .start()) {
            Tracer tracer = host.bean(Tracer.class);
            Span request = tracer.nextSpan().start();
            try (Tracer.SpanInScope scope = tracer.withSpan(request)) {
                host.enqueue(Greeting.message(host, "Ada"));
            }
            Traced traced = host.bean(Traced.class);
            assertThat(traced.json).succeedsWithin(ofSeconds(60)).isEqualTo("Ada from {\"full_name\":\"Ada\"}");
            assertThat(traced.traceId)
                    .succeedsWithin(ofSeconds(60))
                    .isEqualTo(request.context().traceId());
            assertThat(request.context().traceId()).isNotBlank();
            Host.eventually()
                    .untilAsserted(() -> assertThat(host.bean(MeterRegistry.class)
                                    .get("outbox.handled")
                                    .tag("subscription", host.unique + ".traced")
                                    .counter()
                                    .count())
                            .isOne());
            assertThat(host.column("SELECT headers FROM outbox_message WHERE routing_key = 'before-commit'"))
                    .singleElement()
                    .asString()
                    .contains(request.context().traceId());

            host.enqueue(
                    Message.to(host.unique, "greeting", "null".getBytes(UTF_8)),
                    Message.to(host.unique, "greeting", "{".getBytes(UTF_8)));
            host.awaitRows("outbox_parked WHERE cause = 'UNDECODABLE'", 2);
        }
    }

    @Test
    void startsWithoutItsBrokerAndSaysSoInActuator() {
        RabbitServer rabbit = Servers.rabbit();
        try (TcpProxy proxy = TcpProxy.to(rabbit.host(), rabbit.port());
                Host host = Host.of("Health.*|Endpoint", Greeting.Type.class, Greeting.Listener.class)
                        .with("spring.rabbitmq.addresses", Host.address(rabbit.uriVia(proxy.port())))
                        .with("management.endpoints.web.exposure.include", "health")
                        .with("spring.jmx.enabled", true)
                        .with("outbox.startup-timeout", "100ms")) {
            try (Fault outage = proxy.refuse()) {
                host.start();
                assertThat(host.evaluate(HEALTH + ".status.code")).isEqualTo("DOWN");
                Host.eventually()
                        .untilAsserted(() -> assertThat(host.evaluate(HEALTH + ".details['relay']"))
                                .asString()
                                .contains("cannot be reached"));
            }
            Host.eventually().until(() -> host.evaluate(HEALTH + ".status.code").equals("UP"));
            assertThat(host.evaluate(HEALTH + ".details"))
                    .isEqualTo(Map.of("relay", "up", "subscription " + host.unique + ".greeter", "up"));
            Greeting.assertArrives(host);
        }
    }

    static class Slow {
        final CountDownLatch started = new CountDownLatch(1);

        @Autowired
        OutboxRuntime runtime;

        @Autowired
        OutboxTemplate outbox;

        @Autowired
        ThreadPoolTaskExecutor executor;

        @Bean
        WorkQueue replies(@Value("${unique}") String unique) {
            return WorkQueue.classic(unique + ".replies");
        }

        @OutboxListener("${unique}.slow")
        void on(Delivery<Greeting> delivery) throws InterruptedException, ExecutionException {
            started.countDown();
            await().atMost(ofSeconds(60))
                    .pollDelay(ofMillis(300))
                    .until(() -> runtime.health().toString().contains("is closed"));
            executor.submit(() -> {}).get();
            outbox.enqueue(Message.to("", delivery.message().exchange() + ".replies", new byte[0]));
        }
    }

    @Test
    void drainsHandlersAndThenTheRelayBeforeExecutorsAndThePoolClose() throws InterruptedException {
        try (Database database = Servers.postgres().newDatabase()) {
            try (Host host = Host.of("TaskExecution", Greeting.Type.class, Slow.class)
                    .on(database)
                    .start()) {
                host.enqueue(Greeting.message(host, "Ada"));
                assertThat(host.bean(Slow.class).started.await(60, TimeUnit.SECONDS))
                        .isTrue();
            }
            JdbcTemplate jdbc = Host.jdbc(database);
            assertThat(jdbc.queryForList("SELECT 1 FROM outbox_inbox")).hasSize(1);
            assertThat(jdbc.queryForList("SELECT 1 FROM outbox_message UNION ALL SELECT 1 FROM outbox_parked"))
                    .isEmpty();
        }
    }

    @Test
    void runsAgainAfterAStop() {
        try (Host host = Host.of(Greeting.Type.class, Greeting.Listener.class).start()) {
            host.context().stop();
            assertThat(host.bean(OutboxRuntime.class).health().values())
                    .singleElement()
                    .matches(health -> !health.isUp());
            host.context().start();
            Greeting.assertArrives(host);
        }
    }
}
