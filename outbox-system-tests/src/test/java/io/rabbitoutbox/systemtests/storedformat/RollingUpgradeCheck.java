package io.rabbitoutbox.systemtests.storedformat;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.JavaProcess;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Replaces two instances of the last release one by one, under traffic and with messages in every place where they can
 * wait. Only {@code scripts/test-upgrade} runs it, since that builds the release's jars.
 */
class RollingUpgradeCheck {
    private static final String EARLIER = requireNonNull(System.getProperty("earlier"), "the release's folder");

    private final String run = Service.unique("upgrade");
    private final List<JavaProcess> processes = new ArrayList<>();

    @AutoClose
    private final PlainClient client = new PlainClient();

    private Database database;
    private Jdbi jdbi;

    @AfterEach
    void close() {
        processes.forEach(JavaProcess::close);
        database.close();
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void losesRepeatsAndReordersNothing(Engine engine) throws Exception {
        database = engine.newDatabase();
        jdbi = Jdbi.create(database::connect);
        execute("CREATE TABLE journal (n SERIAL, kind varchar(20), id varchar(20), ordering_key varchar(20))");
        JavaProcess first = start("old1");
        JavaProcess second = start("old2");
        assertThat(second.output()).contains("Running file:" + EARLIER);
        awaitMessagesInEveryPlace();

        JavaProcess third = start("new1");
        kill(first);
        JavaProcess fourth = start("new2");
        // The earlier release must also be able to start again, on the migrated tables.
        JavaProcess restarted = start("old3");
        kill(second);
        kill(restarted);
        execute("INSERT INTO journal (kind) VALUES ('writing stopped')");
        Stream.of(third, fourth)
                .forEach(process -> eventually().until(() -> process.output().contains("Stopped writing")));
        mendAndReplayUntilAllIsHandled(engine);

        for (String subscription : List.of("ordered", "unordered", "idle")) {
            assertThat(ids(subscription)).as(subscription).containsExactlyInAnyOrderElementsOf(ids("written"));
        }
        assertThat(keyedIds("ordered")).isEqualTo(keyedIds("written"));
    }

    private JavaProcess start(String name) {
        Stream<String> earlier = Stream.of("core", "jdbc", "amqp")
                .filter(module -> name.startsWith("old"))
                .map(module -> EARLIER + "/outbox-" + module + ".jar");
        Stream<String> present = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !name.startsWith("old") || !entry.matches(".*outbox-(core|jdbc|amqp)\\b.*"));
        String classPath = Stream.concat(earlier, present).collect(Collectors.joining(File.pathSeparator));
        JavaProcess process = JavaProcess.start(
                UpgradedService.class,
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--class-path", classPath),
                Map.of(
                        "RUN", run,
                        "NAME", name,
                        "BROKER", Servers.rabbit().uri(),
                        "URL", database.jdbcUrl(),
                        "USER", database.user(),
                        "PASSWORD", database.password()));
        processes.add(process);
        eventually()
                .untilAsserted(() -> assertThat(ids("ordered"))
                        .as("%s", processes.stream().map(JavaProcess::output).toList())
                        .filteredOn(id -> id.startsWith(name))
                        .hasSizeGreaterThan(10));
        return process;
    }

    private void kill(JavaProcess process) {
        processes.remove(process);
        process.close();
    }

    private void awaitMessagesInEveryPlace() {
        List<String> tables = List.of(
                "outbox_message WHERE deliver_at IS NOT NULL",
                "outbox_message WHERE hold_id IS NOT NULL",
                "outbox_held_message",
                "outbox_parked WHERE cause = 'CAPTURED'",
                "outbox_parked WHERE cause = 'PERMANENT'");
        eventually().untilAsserted(() -> {
            for (String table : tables) {
                assertThat(column("SELECT 1 FROM " + table)).as(table).isNotEmpty();
            }
            for (String queue : List.of(".delay.20s", ".unordered.retry.20s", ".idle")) {
                assertThat(client.depth(run + queue)).as(queue).isPositive();
            }
        });
    }

    private void mendAndReplayUntilAllIsHandled(Engine engine) throws Exception {
        for (String subscription : List.of("ordered", "unordered", "idle")) {
            client.channel.queueBind(run + "." + subscription, run, "captured");
        }
        client.channel.exchangeBind(run, run + ".unbound", "#");
        try (Service operator =
                new Service(engine, database, Rabbit.of(Servers.rabbit().uri()), pool -> {})) {
            int expected = 3 * ids("written").size();
            eventually().until(() -> {
                operator.parking.replay(ParkedFilter.all());
                return operator.rows("journal WHERE kind IN ('ordered', 'unordered', 'idle')") >= expected;
            });
            operator.awaitEmptyOutbox();
        }
    }

    private static ConditionFactory eventually() {
        return Service.eventually().atMost(Duration.ofSeconds(90)).pollInterval(Duration.ofMillis(500));
    }

    private List<String> ids(String kind) {
        return column("SELECT id FROM journal WHERE kind = '" + kind + "'");
    }

    private List<String> keyedIds(String kind) {
        return column("SELECT id FROM journal WHERE kind = '" + kind
                + "' AND ordering_key IS NOT NULL ORDER BY ordering_key, n");
    }

    private List<String> column(String sql) {
        return jdbi.withHandle(
                handle -> handle.createQuery(sql).mapTo(String.class).list());
    }

    private void execute(String sql) {
        jdbi.useHandle(handle -> handle.execute(sql));
    }
}
