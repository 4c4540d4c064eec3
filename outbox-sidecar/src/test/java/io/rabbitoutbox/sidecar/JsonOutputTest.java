package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Scripts depend on the names in the JSON, which are those of the library's records. */
class JsonOutputTest {
    private static final String ROW = "id cause subscription messageId exchange routingKey orderingKey holdsKey"
            + " attempts error parkedAt payloadBytes";

    @Test
    void eachListHasItsFieldsAndNamesCausesInLowerCase(@TempDir Path folder) throws IOException, SQLException {
        try (Site site = Site.withoutBroker(Site.Engine.H2, folder).migrated()) {
            site.park("RETURNED", "orders", "no route", "text");
            site.sql("INSERT INTO outbox_message (exchange, routing_key, payload, deliver_at)"
                    + " VALUES ('orders', 'key', X'00', TIMESTAMP WITH TIME ZONE '2100-01-01 00:00:00Z')");

            JsonNode row = site.cli("parked", "list", "--json").json().get(0);
            assertFields(row, ROW);
            assertThat(row.get("cause").asText()).isEqualTo("returned");
            assertFields(
                    site.cli("parked", "show", row.get("id").asText(), "--json").json(),
                    ROW + " properties headers payloadText payloadBase64");
            assertFields(
                    site.cli("parked", "list", "--group", "--json").json().get(0),
                    "cause subscription exchange pattern example count lastId lastParkedAt");
            assertFields(
                    site.cli("scheduled", "list", "--json").json().get(0),
                    "messageId exchange routingKey orderingKey deliverAt");

            site.sql("INSERT INTO outbox_relay_hold (id, slot, ordering_key) VALUES (1, 0, 'key')");
            site.sql("INSERT INTO outbox_relay (name, partitions, connected, expires_at)"
                    + " VALUES ('relay', 1, TRUE, TIMESTAMP WITH TIME ZONE '2100-01-01 00:00:00Z')");
            JsonNode status = site.cli("status", "--json").json().at("/outboxes/0");
            assertThat(status.at("/parkedByCause/returned").asInt()).isOne();
            assertFields(status.at("/relays/0"), "name host role connected partitions");
            assertFields(
                    status.at("/heldKeys/0"),
                    "subscription orderingKey messageId parkedId attempts error waiting since nextAttemptAt");
        }
    }

    private static void assertFields(JsonNode object, String names) {
        assertThat(object.fieldNames()).toIterable().containsExactlyInAnyOrderElementsOf(List.of(names.split(" ")));
    }
}
