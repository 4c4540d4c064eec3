package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.topology.WorkQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that look up, mend and resend, and the log. The store's contract covers each database. */
class HistoryCommandsIT {
    @TempDir
    Path folder;

    @Test
    void aMendedMessageIsSentKeptResentAndTracedAndEachStepIsLogged() throws Exception {
        try (Site site = new Site(Site.Engine.POSTGRES, folder).migrated()) {
            site.environment.put("OUTBOX_KEEP_SENT", "1h");
            site.park("RETURNED", "typo", "\033[2Jno route", "pr\u00e4is 1");
            site.sql("UPDATE outbox_parked SET message_id = 'm', ordering_key = 'order-7', headers = '{\"old\": 1}'");
            assertThat(site.cli("trace", "order-7").ok())
                    .contains("returned, parked as row 1", "[2Jno route", "No sent messages are kept")
                    .matches("[ -~\n]*");
            assertThat(site.cli("parked", "mend", "1").status()).isEqualTo(2);
            assertThat(site.cli("parked", "mend", "--all", "--set-payload", "x").err())
                    .contains("exactly one id");
            assertThat(site.cli("parked", "mend", "1", "--set-header", "CC=x").err())
                    .contains("was not mended");

            JsonNode mended = site.cli(
                            "parked",
                            "mend",
                            "--exchange",
                            "typo",
                            "--set-exchange",
                            "",
                            "--set-routing-key",
                            site.name,
                            "--replace",
                            "\u00e4",
                            "e",
                            "--set-header",
                            "new=yes",
                            "--remove-header",
                            "old",
                            "--by",
                            "alice",
                            "--reason",
                            "INC-7",
                            "--json")
                    .json();

            assertThat(mended.get("mended").asInt()).isOne();
            assertThat(site.cli("parked", "show", "1", "--original", "--json")
                            .json()
                            .get("payloadText")
                            .asText())
                    .isEqualTo("pr\u00e4is 1");
            Connections service = site.service();
            site.own(Relay.builder(service.store, service.rabbit.orElseThrow())
                    .declare(WorkQueue.classic(site.name))
                    .build()
                    .start());
            site.awaitCount("outbox_sent_message", 1);
            String row = site.cli("sent", "list", "--since", "1h", "--json")
                    .json()
                    .at("/0/id")
                    .asText();
            assertThat(site.cli("sent", "show", row).ok())
                    .contains("preis 1", "new: \"yes\"")
                    .doesNotContain("old");
            assertThat(site.cli("sent", "list", "--before", "2020-01-01T00:00:00+02:00")
                            .err())
                    .contains("No messages");
            assertThat(site.cli("sent", "list", "--since", "yesterday").status())
                    .isEqualTo(2);
            assertThat(site.cli("sent", "resend").status()).isEqualTo(2);
            assertThat(site.cli("sent", "resend", "--all", "--to", site.name + "-typo")
                            .err())
                    .contains("has no queue");
            assertThat(site.cli("sent", "resend", "--type", site.name, "--dry-run")
                            .ok())
                    .contains("1 message would be");

            assertThat(site.cli(
                                    "sent",
                                    "resend",
                                    "--ordering-key",
                                    "order-7",
                                    "--to",
                                    site.name,
                                    "--by",
                                    "bob",
                                    "--json")
                            .ok())
                    .contains("\"resent\":1");

            site.awaitCount("outbox_sent_message", 2);
            JsonNode trace = site.cli("trace", "m", "--json").json();
            assertThat(trace.get("events"))
                    .map(event -> event.get("kind").asText()
                            + event.at("/action/actor").asText())
                    .containsExactly("parked", "mendedalice", "enqueued", "sent", "resentbob", "enqueued", "sent");
            assertThat(site.cli("actions", "--json").json().findValuesAsText("kind"))
                    .containsExactly("resend", "mend");
            assertThat(site.cli("actions", "--before", "2").ok())
                    .contains("alice", "INC-7")
                    .doesNotContain("bob");
        }
    }

    @Test
    void aTraceJoinsAllOutboxesAndNamesOneThatFails() throws Exception {
        try (Site shop = Site.withoutBroker(Site.Engine.H2, folder).migrated();
                Site billing = Site.withoutBroker(Site.Engine.H2, folder).migrated()) {
            shop.park("RETURNED", "a", "", "");
            shop.sql("UPDATE outbox_parked SET message_id = 'order'");
            shop.cli(
                            "parked",
                            "mend",
                            "1",
                            "--set-payload",
                            Files.writeString(folder.resolve("p"), "new").toString())
                    .ok();
            billing.insert("b", "", "");
            billing.sql("UPDATE outbox_message SET headers = '{\"causation-id\": \"order\"}'");
            shop.environment.remove("OUTBOX_JDBC_URL");
            shop.configure("""
                    outboxes:
                      shop: {jdbc: {url: '%s'}}
                      billing: {jdbc: {url: '%s'}}
                      unmigrated: {jdbc: {url: '%1$s', table-prefix: other_}}
                    """.formatted(shop.database.jdbcUrl(), billing.database.jdbcUrl()));

            Output joined = shop.cli("trace", "order", "--json");

            JsonNode trace = Json.MAPPER.readTree(joined.out());
            assertThat(trace.get("events").findValuesAsText("outbox")).contains("shop", "billing");
            assertThat(trace.at("/gaps/0/outbox").asText() + " "
                            + trace.at("/gaps/0/kind").asText())
                    .isEqualTo("unmigrated unreachable");
            assertThat(joined.status()).isOne();
            assertThat(shop.cli("trace", "order", "--outbox", "billing").ok()).contains("caused by order");
        }
    }
}
