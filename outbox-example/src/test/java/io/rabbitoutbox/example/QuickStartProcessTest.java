package io.rabbitoutbox.example;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rabbitoutbox.servers.JavaProcess;
import io.rabbitoutbox.servers.Servers;
import java.io.File;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;

/** The quick start as a program of its own, whose main method returns or throws. */
class QuickStartProcessTest {
    private static final Predicate<String> MODULE = Pattern.compile(
                    "outbox-(core|jdbc|amqp)|jdbi3|geantyref|flyway|jackson|micrometer|jspecify|slf4j|amqp-client|netty")
            .asPredicate();

    static final class Program {
        private Program() {}

        public static void main(String[] args) throws SQLException {
            JdbcDataSource h2 = new JdbcDataSource();
            h2.setURL("jdbc:h2:mem:program;DB_CLOSE_DELAY=-1");
            QuickStart.start(h2, System.getenv("BROKER"));
            if (Boolean.getBoolean("fail")) {
                throw new IllegalStateException("The rest of the start has failed");
            }
            await().atMost(ofSeconds(60))
                    .until(() -> !QuickStartTest.accounts(h2).isEmpty());
            System.out.println("Accounts: " + QuickStartTest.accounts(h2));
        }
    }

    @Test
    void runsOnTheModulePathAndOutlivesItsMainMethod() {
        List<String> options = List.of(
                "--module-path",
                path(MODULE),
                "--add-modules=io.rabbitoutbox.jdbc,io.rabbitoutbox.amqp",
                "--class-path",
                path(MODULE.negate()));
        try (JavaProcess program = start(options, Servers.rabbit().uri())) {
            await().atMost(ofSeconds(60))
                    .untilAsserted(() -> assertThat(program.output()).contains("Accounts: [Ada"));
            await().during(ofSeconds(1)).until(() -> program.exitStatus().isEmpty());
        }
    }

    @Test
    void aMainMethodThatDiesAfterTheStartEndsTheProcess() {
        assertFails(List.of("-Dfail=true"), Servers.rabbit().uri(), "The rest of the start has failed");
    }

    @Test
    void aWrongPasswordEndsTheProcess() {
        assertFails(List.of(), Servers.rabbit().uri("nobody", "wrong", "/"), "refused the login");
    }

    @Test
    void aMissingFlywayIsNamedWithTheWayAroundIt() {
        List<String> options = List.of("--class-path", path(entry -> !entry.contains("flyway")));
        assertFails(options, Servers.rabbit().uri(), "call migrateWithoutFlyway()");
    }

    private static void assertFails(List<String> options, String broker, String message) {
        try (JavaProcess program = start(options, broker)) {
            await().atMost(ofSeconds(60))
                    .untilAsserted(() -> assertThat(program.exitStatus()).hasValue(1));
            assertThat(program.output()).contains(message);
        }
    }

    private static JavaProcess start(List<String> options, String broker) {
        return JavaProcess.start(Program.class, options, Map.of("BROKER", broker));
    }

    private static String path(Predicate<String> wanted) {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(wanted)
                .collect(Collectors.joining(File.pathSeparator));
    }
}
