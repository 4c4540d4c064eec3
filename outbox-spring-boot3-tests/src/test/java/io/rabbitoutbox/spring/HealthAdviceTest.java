package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.spring.health.HealthReport;
import java.net.URI;
import org.junit.jupiter.api.Test;

class HealthAdviceTest {
    @Test
    void aSetupFailureAfterTheStartIsExplainedWithProperties() {
        URI broker = URI.create(Servers.rabbit().uri());
        try (Host host = Host.of(Greeting.Type.class, Greeting.Listener.class)
                .with(
                        "spring.rabbitmq.addresses",
                        Host.address(broker.resolve("/absent").toString()))
                .with("outbox.startup-timeout", "0s")
                .start()) {
            Host.eventually()
                    .untilAsserted(() -> assertThat(HealthReport.of(host.bean(OutboxRuntime.class))
                                    .details())
                            .hasSize(2)
                            .allSatisfy((part, detail) ->
                                    assertThat(detail).contains("'absent'", "Check spring.rabbitmq.virtual-host")));
        }
    }
}
