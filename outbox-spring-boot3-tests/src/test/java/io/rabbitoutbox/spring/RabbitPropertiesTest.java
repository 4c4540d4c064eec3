package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.spring.broker.RabbitSettings;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

class RabbitPropertiesTest {
    /** These describe Spring AMQP's own channels, listeners and templates. */
    private static final String NOT_OF_THE_CONNECTION = "(cache|listener|template|stream)\\..*|publisher-.*|dynamic";

    @Test
    void theManualAccountsForEachOfBootsConnectionProperties() throws IOException {
        List<String> names = new ArrayList<>();
        for (Resource metadata : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            new ObjectMapper()
                    .readTree(metadata.getContentAsByteArray())
                    .path("properties")
                    .forEach(property -> names.add(property.path("name").asText()));
        }
        List<String> ofConnection = names.stream()
                .filter(name -> name.startsWith("spring.rabbitmq."))
                .map(name -> name.substring("spring.rabbitmq.".length()))
                .filter(name -> !name.matches(NOT_OF_THE_CONNECTION))
                .map(name -> "`" + name + "`")
                .toList();
        assertThat(ofConnection).contains("`host`");
        assertThat(Files.readString(Path.of("../docs/spring.md"))).contains(ofConnection);
    }

    @ParameterizedTest
    @CsvSource({
        "ssl.validate-server-certificate, false",
        "ssl.verify-hostname, false",
        "max-inbound-message-body-size, 63MB"
    })
    void aPropertyThatCannotBeHonouredIsRefusedByName(String property, String value) {
        assertThatThrownBy(() -> builder("amqps://127.0.0.1:1", property, value))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("spring.rabbitmq." + property, "Rabbit bean");
    }

    @ParameterizedTest
    @CsvSource({
        "amqp, ssl.validate-server-certificate, false",
        "amqp, ssl.verify-hostname, false",
        "amqps, ssl.verify-hostname, true",
        "amqp, max-inbound-message-body-size, 64MB",
        "amqp, max-inbound-message-body-size, 1GB"
    })
    void aPropertyThatAsksForWhatTheOutboxDoesIsAccepted(String scheme, String property, String value) {
        assertThatCode(() -> builder(scheme + "://127.0.0.1:1", property, value))
                .doesNotThrowAnyException();
    }

    @Test
    void anUnknownShuffleModeIsRefusedByName() {
        assertThatThrownBy(() -> builder("amqp://127.0.0.1:1", "address-shuffle-mode", "sideways"))
                .hasMessageContaining("spring.rabbitmq.address-shuffle-mode");
    }

    /** The first of the three addresses is down, so its turns go to the second. */
    @ParameterizedTest
    @CsvSource({"none, 222222222222", "inorder, 223223223223"})
    void addressesAreTriedInTheOrderOfTheShuffleMode(String mode, String expected) {
        RabbitServer server = Servers.rabbit();
        try (TcpProxy first = TcpProxy.to(server.host(), server.port());
                TcpProxy second = TcpProxy.to(server.host(), server.port());
                TcpProxy third = TcpProxy.to(server.host(), server.port());
                Fault outage = first.refuse()) {
            List<Integer> ports = List.of(first.port(), second.port(), third.port());
            String addresses = ports.stream()
                    .map(port -> Host.address(server.uriVia(port)))
                    .collect(Collectors.joining(","));
            AtomicReference<Socket> latest = new AtomicReference<>();
            StringBuilder reached = new StringBuilder();
            try (Rabbit rabbit = builder(addresses, "address-shuffle-mode", mode)
                    .customizeConnectionFactory(factory -> factory.setSocketConfigurator(latest::set))
                    .build()) {
                while (reached.length() < expected.length()) {
                    // Each check opens a connection of its own.
                    rabbit.port(Inspector.class).checkPublishing("");
                    reached.append(1 + ports.indexOf(latest.get().getPort()));
                }
            }
            assertThat(reached).hasToString(expected);
        }
    }

    private static Rabbit.Builder builder(String addresses, String property, String value) {
        try (GenericApplicationContext context = new GenericApplicationContext()) {
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource(
                            "test",
                            Map.of("spring.rabbitmq.addresses", addresses, "spring.rabbitmq." + property, value)));
            context.refresh();
            return RabbitSettings.builder(context);
        }
    }
}
