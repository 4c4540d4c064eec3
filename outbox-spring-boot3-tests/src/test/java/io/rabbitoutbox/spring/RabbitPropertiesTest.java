package io.rabbitoutbox.spring;

import io.rabbitoutbox.spring.broker.RabbitSettings;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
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

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void eachPropertyThatIsOverruledIsNamed(CapturedOutput log) {
        try (GenericApplicationContext context = new GenericApplicationContext()) {
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource(
                            "test",
                            Map.of(
                                    "spring.rabbitmq.addresses", "amqps://127.0.0.1:1,127.0.0.1:2",
                                    "spring.rabbitmq.address-shuffle-mode", "inorder",
                                    "spring.rabbitmq.max-inbound-message-body-size", "1MB",
                                    "spring.rabbitmq.ssl.validate-server-certificate", false,
                                    "spring.rabbitmq.ssl.verify-hostname", false)));
            context.refresh();
            RabbitSettings.builder(context);
        }
        assertThat(log.getAll())
                .contains(
                        "spring.rabbitmq.address-shuffle-mode",
                        "spring.rabbitmq.max-inbound-message-body-size",
                        "spring.rabbitmq.ssl.validate-server-certificate",
                        "spring.rabbitmq.ssl.verify-hostname");
    }
}
