package io.rabbitoutbox.example.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class DemoTest {
    private final StringWriter output = new StringWriter();
    private final Map<String, String> environment = new HashMap<>();

    @Test
    void balancesOnPostgresAndLeavesOnlyWhatWasThere() {
        try (RabbitServer rabbit = RabbitServer.startPrivate();
                Database database = Servers.postgres().newDatabase()) {
            Jdbi jdbi = Jdbi.create(database::connect);
            jdbi.useHandle(handle -> handle.execute("CREATE TABLE orders AS SELECT 'theirs' AS id"));
            environment.put("OUTBOX_AMQP_URI", rabbit.uri());
            environment.put("OUTBOX_JDBC_USER", database.user());
            environment.put("OUTBOX_JDBC_PASSWORD", database.password());

            int status = run(shop -> {}, "--orders", "120", "--jdbc-url", database.jdbcUrl());

            assertThat(status).as("%s", output).isZero();
            assertThat(output.toString())
                    .contains("Rolled-back order", "Duplicate delivery", "Handler fails twice", "Poison message")
                    .contains("Returned message", "Captured message", "Relay restart", "The books balance.");
            assertThat(column(jdbi, "SELECT id FROM orders")).containsExactly("theirs");
            assertThat(column(jdbi, "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_)'"))
                    .containsExactly("public");
            assertThat(column(jdbi, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
                    .containsExactly("orders");
            assertThat(rabbit.ctl("list_queues", "name")).doesNotContain("demo_");
            assertThat(rabbit.ctl("list_exchanges", "name"))
                    .contains("amq.topic")
                    .doesNotContain("demo_");
        }
    }

    @Test
    void failsOnH2WhenTheBooksAreSpoiled(@TempDir Path data) {
        environment.put("OUTBOX_AMQP_URI", Servers.rabbit().uri());
        List<String> faultsBefore = new ArrayList<>();

        int status = run(
                shop -> {
                    faultsBefore.addAll(Books.read(shop).faults(10));
                    shop.stockSite.jdbi().useHandle(handle -> {
                        handle.execute("UPDATE stock SET available = available + 1 WHERE product = 'product-20'");
                        handle.execute("UPDATE reservations SET state = 'SOLD' WHERE order_id = 'retried'");
                        handle.execute("DELETE FROM reservations WHERE order_id = 'order-4'");
                        handle.execute(
                                "INSERT INTO reservations VALUES ('rolled-back', 'product-1', 1, 'RELEASED_BY_CHECK')");
                    });
                },
                "--orders",
                "10",
                "--data",
                data.toString());

        assertThat(faultsBefore).isEmpty();
        assertThat(status).isOne();
        assertThat(output.toString())
                .contains("The stock of product-20 is 1000001, but should be 1000000")
                .contains("Order retried is CANCELLED, but its reservation is SOLD")
                .contains("Order order-4 is CANCELLED, but its reservation is missing")
                .contains("Order rolled-back is missing, but its reservation is RELEASED_BY_CHECK")
                .contains("The books do NOT balance.");
        assertThat(data).isDirectoryContaining("glob:**_orders.mv.db").isDirectoryContaining("glob:**_stock.mv.db");
    }

    @ParameterizedTest
    @CsvSource({
        "--orders=0, it must be at least 4",
        "--jdbc-url=jdbc:mysql:x, must start with jdbc:postgresql:",
        "--jdbc-url=jdbc:postgresql:x --data=x, --data is for H2",
        "--keep, Set OUTBOX_AMQP_URI"
    })
    void refusesBadArguments(String arguments, String complaint) {
        assertThat(run(shop -> {}, arguments.split(" ", -1))).isEqualTo(2);
        assertThat(output.toString()).contains(complaint);
    }

    @Test
    void doesNotQuoteAMalformedUri() {
        environment.put("OUTBOX_AMQP_URI", "amqp://user:se cret@127.0.0.1");

        assertThat(run(shop -> {})).isOne();
        assertThat(output.toString()).contains("must look like").doesNotContain("cret");
    }

    private int run(Consumer<Shop> beforeAudit, String... arguments) {
        PrintWriter writer = new PrintWriter(output, true);
        return new CommandLine(new Demo(environment, beforeAudit))
                .setOut(writer)
                .setErr(writer)
                .execute(arguments);
    }

    private static List<String> column(Jdbi jdbi, String sql) {
        return jdbi.withHandle(handle -> handle.select(sql).mapTo(String.class).list());
    }
}
