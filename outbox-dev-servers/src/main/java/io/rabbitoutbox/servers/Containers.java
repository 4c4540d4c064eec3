package io.rabbitoutbox.servers;

import java.util.Map;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.DockerImageName;

/** Servers in Docker. Should the JVM be killed, Testcontainers' own reaper removes them. */
final class Containers {
    private static final String USER = "outbox";
    private static final int AMQP_PORT = 5672;

    private Containers() {}

    static boolean dockerAnswers() {
        return DockerClientFactory.instance().isDockerAvailable();
    }

    static AmqpAddress startRabbit() {
        String password = Tokens.random();
        GenericContainer<?> container = start(
                "rabbitmq:4.2", AMQP_PORT, Map.of("RABBITMQ_DEFAULT_USER", USER, "RABBITMQ_DEFAULT_PASS", password));
        AmqpAddress address = AmqpAddress.of(container.getHost(), container.getFirstMappedPort(), USER, password);
        Readiness.await(address::probe, container::isRunning);
        return address;
    }

    static JdbcAddress startPostgres() {
        return startDatabase(Engine.POSTGRES, "postgres:17", "postgres", "postgres", "POSTGRES_PASSWORD");
    }

    static JdbcAddress startMariadb() {
        return startDatabase(Engine.MARIADB, "mariadb:11.4", "", "root", "MARIADB_ROOT_PASSWORD");
    }

    static JdbcAddress startMysql() {
        return startDatabase(Engine.MYSQL, "mysql:8.4", "", "root", "MYSQL_ROOT_PASSWORD");
    }

    private static JdbcAddress startDatabase(
            Engine engine, String image, String database, String user, String passwordVariable) {
        String password = Tokens.random();
        GenericContainer<?> container = start(image, engine.defaultPort, Map.of(passwordVariable, password));
        JdbcAddress address = JdbcAddress.plain(
                engine, container.getHost(), container.getFirstMappedPort(), database, user, password);
        Readiness.await(address::probe, container::isRunning);
        return address;
    }

    private static GenericContainer<?> start(String image, int port, Map<String, String> environment) {
        GenericContainer<?> container = new GenericContainer<>(DockerImageName.parse(image));
        container.addExposedPort(port);
        environment.forEach(container::addEnv);
        container.start();
        AtExit.close(container);
        return container;
    }
}
