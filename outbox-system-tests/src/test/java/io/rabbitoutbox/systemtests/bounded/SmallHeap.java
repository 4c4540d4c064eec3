package io.rabbitoutbox.systemtests.bounded;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.JavaProcess;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Service;
import java.util.List;
import java.util.Map;

/** Runs a main class in a JVM with 128 MB of heap, on a service's database and the shared broker. */
final class SmallHeap {
    private SmallHeap() {}

    /** Fails if the process runs out of memory, in any thread, or its main method throws. */
    static void run(Class<?> main, Service service) {
        Map<String, String> variables = Map.of(
                "JDBC_URL",
                service.database.jdbcUrl(),
                "JDBC_USER",
                service.database.user(),
                "JDBC_PASSWORD",
                service.database.password(),
                "AMQP_URI",
                Servers.rabbit().uri());
        try (JavaProcess small = JavaProcess.start(
                main, List.of("-Xmx128m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1"), variables)) {
            Service.eventually()
                    .atMost(ofSeconds(150))
                    .until(() -> small.exitStatus().isPresent());
            assertThat(small.exitStatus()).as(small.output()).hasValue(0);
        }
    }

    /** For that main class, as are the next two. */
    static HikariDataSource pool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(System.getenv("JDBC_URL"));
        pool.setUsername(System.getenv("JDBC_USER"));
        pool.setPassword(System.getenv("JDBC_PASSWORD"));
        pool.setAutoCommit(false);
        return pool;
    }

    static String brokerUri() {
        return System.getenv("AMQP_URI");
    }

    static Rabbit rabbit() {
        return Rabbit.of(brokerUri());
    }
}
