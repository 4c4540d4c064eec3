package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The commands against each database. */
@ParameterizedClass
@EnumSource(Site.Engine.class)
class CommandsIT {
    @Parameter
    Site.Engine engine;

    @AutoClose
    Site site;

    @BeforeEach
    void createSite(@TempDir Path folder) {
        site = new Site(engine, folder);
    }

    @Test
    void parkedMessagesAreGroupedFilteredReplayedAndDiscarded() throws Exception {
        site.migrated();
        site.park("RETURNED", "a", "order 17 is unknown\n\tat one place", "1");
        site.park("RETURNED", "a", "order 4f9c0e1a-77aa-4bcd-8def-abcdefabcdef is unknown\n\tat another", "2");
        site.park("RETURNED", "a", "order 5 is unknown, and 100% läte", "3");
        site.park("INVALID", "b", "bad", "4");
        site.sql("UPDATE outbox_parked SET parked_at = TIMESTAMP '2020-01-01 00:00:00' WHERE id = 4");

        JsonNode groups = site.cli("parked", "list", "--group", "--json").json();
        assertThat(groups.findValuesAsText("count")).containsExactly("2", "1", "1");
        Parking parking = site.service().parking;
        assertThat(groups)
                .map(group ->
                        parking
                                .list(
                                        ParkedFilter.all()
                                                .withErrorPattern(
                                                        group.get("pattern").asText()),
                                        10)
                                .stream()
                                .map(ParkedMessage::id)
                                .toList())
                .containsExactly(List.of(1L, 2L), List.of(3L), List.of(4L));
        assertThat(site.cli("status", "--json")
                        .json()
                        .at("/outboxes/0/parkedByCause/returned")
                        .asInt())
                .isEqualTo(3);
        assertThat(ids("--cause", "invalid")).containsExactly("4");
        assertThat(ids("--exchange", "a", "--error", "0% L")).containsExactly("3");
        assertThat(ids("--older-than", "1d")).containsExactly("4");
        assertThat(ids("--newer-than", "1d", "--after", "1")).containsExactly("2", "3");
        assertThat(ids("--subscription", "nobody")).isEmpty();
        assertThat(site.cli("parked", "list", "--limit", "2").err()).contains("--after 2");

        assertThat(site.cli("parked", "discard", "--all", "--dry-run").ok()).contains("4 messages would be discarded");
        assertThat(site.cli("parked", "replay", "--exchange", "a").ok()).contains("3 messages replayed");
        Output partly = site.cli("parked", "discard", "4", "99");
        assertThat(partly)
                .isEqualTo(new Output(1, "1 message discarded.\n", "1 of the ids matched no parked message.\n"));
        assertThat(site.cli("parked", "show", "4").status()).isOne();
        JsonNode status = site.cli("status", "--json").json();
        assertThat(List.of(status.get("pending").asInt(), status.get("parked").asInt()))
                .containsExactly(3, 0);
        Site.eventually().until(() -> site.service().diagnostics.written() == 3);
    }

    @Test
    void aMessageOlderThanItsInboxIsReplayedOnlyByForceAndItsTextCannotSteerTheTerminal() throws Exception {
        site.migrated().park("EXHAUSTED", "a\u202e", "\033[2Jerror\r", "\033]0;title\007\u009b");
        site.sql("""
                UPDATE outbox_parked SET subscription = 'stock', retention_millis = 1000, message_id = 'm',
                    parked_at = TIMESTAMP '2020-01-01 00:00:00', headers = ?""", "{\"\\u001b[1m\": \"\\u001b[2m\"}");
        site.sql("INSERT INTO outbox_inbox (subscription, message_id, expires_at) VALUES"
                + " ('a', '1', CURRENT_TIMESTAMP), ('a', '2', CURRENT_TIMESTAMP), ('z', '1', CURRENT_TIMESTAMP)");
        assertThat(site.service().diagnostics.subscriptions()).containsExactly("a", "stock", "z");

        for (String command : List.of("list", "list --group", "list --json", "show 1", "show 1 --json")) {
            assertThat(site.cli(("parked " + command).split(" ")).ok())
                    .contains("[2Jerror")
                    .matches("[ -~\n]*");
        }
        Output refused = site.cli("parked", "replay", "--subscription", "stock");
        assertThat(refused.status()).isOne();
        assertThat(refused.err()).contains("--force");
        assertThat(site.cli("parked", "replay", "1", "--force").ok()).contains("1 message replayed");
    }

    @Test
    void scheduledMessagesAreListedAndCancelled() throws Exception {
        site.migrated().sql("""
                INSERT INTO outbox_message (exchange, routing_key, payload, message_id, deliver_at) VALUES
                    ('x', 'k', '', 'later', TIMESTAMP '2201-01-01 00:00:00'), ('x', 'k', '', 'sooner', TIMESTAMP '2200-01-01 00:00:00'),
                    ('x', 'k', '', 'now', NULL)""");

        assertThat(site.cli("scheduled", "cancel", "sooner", "--dry-run").ok()).contains("would be cancelled");
        assertThat(site.cli("scheduled", "list").ok())
                .containsSubsequence("sooner", "later")
                .doesNotContain("now");
        assertThat(site.cli("scheduled", "cancel", "sooner", "now", "--json"))
                .extracting(Output::status, Output::out)
                .containsExactly(1, "{\"cancelled\":[\"sooner\"],\"notScheduled\":[\"now\"],\"dryRun\":false}\n");
        assertThat(site.cli("scheduled", "list", "--json").json().findValuesAsText("messageId"))
                .containsExactly("later");
    }

    @Test
    void theDoctorSaysWhatToFixUntilAllIsWellAndChangesNothing() throws Exception {
        site.configure("exchanges: {$: {type: fanout}}\nqueues: {$.work: {bindings: [{exchange: $}]}}");
        assertThat(failingDoctor()).contains("Run the migrate command", "The run command declares it");

        for (String statement : site.cli("migrate", "--print").ok().strip().split(";\\s*\n", -1)) {
            site.sql(statement);
        }
        site.insert(site.name + ".typo", "k", "x");
        assertThat(failingDoctor()).contains("FAIL  exchange '" + site.name + ".typo'", "ok    permissions");
        Rabbit rabbit = site.service().rabbit.orElseThrow();
        assertThat(rabbit.port(Inspector.class).hasExchange(site.name)).isFalse();

        site.sql("DELETE FROM outbox_message");
        rabbit.ports()
                .declare(WorkQueue.classic(site.name + ".work").boundTo(Exchange.existing("amq.fanout"), ""), false);
        assertThat(failingDoctor()).contains("inequivalent arg", "type: existing");

        site.configure("exchanges: {amq.fanout: {type: existing}}\nqueues: {$.work: {type: classic}}");
        assertThat(site.cli("doctor").ok()).contains("the login may publish to it", "it exists as described");
        assertThat(site.cli("status", "--queues").ok()).containsPattern(site.name + ".work +work +0 +0");

        site.sql("DROP TABLE outbox_key");
        site.sql("DROP TABLE outbox_suspect");
        assertThat(failingDoctor()).contains("INSERT on outbox_key", "DELETE on outbox_suspect");
    }

    @Test
    void aRefusedLoginIsOneLineWithoutThePassword() {
        site.migrated().environment.put("OUTBOX_JDBC_PASSWORD", "hunter2");
        Output status = site.cli("status");
        assertThat(status.status()).isOne();
        assertThat(status.err())
                .startsWith("The database refused")
                .hasLineCount(1)
                .doesNotContain("hunter2");
    }

    @Test
    void mysqlIsReachedWithTlsByAHostNameWithAnUnderscore(@TempDir Path etc) throws Exception {
        try (Site mysql = new Site(Site.Engine.MYSQL, etc)) {
            Path hosts = Files.writeString(etc.resolve("hosts"), mysql.database.host() + " shop_db\n");
            mysql.environment.put("JDK_JAVA_OPTIONS", "-Djdk.net.hosts.file=" + hosts);
            mysql.environment.put(
                    "OUTBOX_JDBC_URL", mysql.database.jdbcUrl().replace(mysql.database.host(), "shop_db"));
            assertThat(mysql.jar("status").err()).contains("are missing");
        }
    }

    private List<String> ids(String... filter) throws IOException {
        return site.cli(Stream.concat(Stream.of("parked", "list", "--json"), Stream.of(filter))
                        .toArray(String[]::new))
                .json()
                .findValuesAsText("id");
    }

    private String failingDoctor() {
        Output doctor = site.cli("doctor");
        assertThat(doctor.status()).as(doctor.out() + doctor.err()).isOne();
        return doctor.out();
    }
}
