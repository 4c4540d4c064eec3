package io.rabbitoutbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.Driver;
import org.springframework.core.io.ClassPathResource;

/** Runs an application in a JVM that has only the starter and a driver: no Flyway, Spring AMQP, Actuator or JPA. */
class OneDependencyTest {
    @Test
    void theStarterAloneIsEnough(@TempDir Path folder) throws Exception {
        String starter = new ClassPathResource("starter.classpath").getContentAsString(UTF_8);
        assertThat(starter)
                .contains("amqp-client")
                .doesNotContain("flyway", "spring-rabbit", "actuator", "boot-health");

        Path output = folder.resolve("output");
        try (Database database = Servers.postgres().newDatabase()) {
            ProcessBuilder command = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            String.join(
                                    File.pathSeparator,
                                    starter,
                                    locationOf(Driver.class),
                                    locationOf(BareApplication.class)),
                            BareApplication.class.getName(),
                            "--unique=t" + UUID.randomUUID(),
                            "--spring.datasource.url=" + database.jdbcUrl(),
                            "--spring.datasource.username=" + database.user(),
                            "--spring.datasource.password=" + database.password(),
                            "--spring.rabbitmq.addresses="
                                    + Host.address(Servers.rabbit().uri()),
                            "--outbox.startup-timeout=60s")
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile());
            // Kubernetes sets such variables, and they must not pass for unknown properties.
            command.environment().put("OUTBOX_RELAY_PORT", "tcp://127.0.0.1:80");
            command.environment().put("OUTBOX_SERVICE_HOST", "127.0.0.1");
            Process process = command.start();
            try {
                assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
                assertThat(output).content().contains("Greeted Ada");
                assertThat(process.exitValue()).isZero();
            } finally {
                process.destroyForcibly();
            }
        }
    }

    private static String locationOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString();
    }
}
