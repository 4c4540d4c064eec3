package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.rabbitoutbox.sidecar.web.Access;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard's lists on a large parking table. It prints their times; -Dbacklog and -Dengine set the table. */
class ManyParkedIT {
    private static final int ROWS = Integer.getInteger("backlog", 12_000);
    private static final Site.Engine ENGINE = Site.Engine.valueOf(System.getProperty("engine", "POSTGRES"));
    private static final String GROUP = "cause=exhausted&subscription=stock&exchange=orders&pattern=";

    @Test
    void listsAreRightHoweverManyAreParked(@TempDir Path folder) throws Exception {
        try (Site site = Site.withoutBroker(ENGINE, folder).migrated()) {
            fill(site);
            Http http = site.serve(new Access(true, Optional.empty()));
            String large = "/api/group?" + GROUP + "Order+%23+failed+with+status+%23";

            timed("first groups", () -> http.json("/api/groups"));
            timed("rest of the count", () -> http.counted("/api/groups"));
            JsonNode groups = timed("groups again", () -> http.json("/api/groups"));
            JsonNode first = timed("large group", () -> http.json(large));
            JsonNode last = timed(
                    "its last page",
                    () -> http.json(
                            large + "&after=" + (groups.at("/groups/0/lastId").asLong() - 1)));
            JsonNode rare = timed("rare group", () -> http.json("/api/group?" + GROUP + "Rare"));
            timed("look-up", () -> http.json("/api/trace?word=m-77"));
            timed("first of a search", () -> http.json("/api/groups?text=needle"));
            JsonNode found = timed("rest of the search", () -> http.counted("/api/groups?text=needle"));
            timed(
                    "discard of the rare group",
                    () -> http.send(
                            "POST",
                            "/api/discard?count=2&upTo=" + rare.at("/group/lastId") + "&" + GROUP + "Rare",
                            "X-Requested-With: test"));
            JsonNode afterwards = timed("groups after that", () -> http.counted("/api/groups"));

            assertThat(groups.findValuesAsText("count")).containsExactly(String.valueOf(ROWS), "2");
            assertThat(first.at("/group/values/1").fieldNames()).toIterable().containsExactly("404", "503");
            assertThat(first.get("items")).hasSize(25);
            assertThat(last.get("items")).hasSize(1);
            assertThat(rare.get("items")).hasSize(2);
            assertThat(found.findValuesAsText("count")).containsExactly("2");
            assertThat(afterwards.findValuesAsText("count")).containsExactly(String.valueOf(ROWS));
        }
    }

    /** Each error has a first line of its own, which is the worst case. A rare group has a member at each end. */
    private static void fill(Site site) throws SQLException {
        String insert = """
                INSERT INTO outbox_parked (attempts, cause, subscription, retention_millis, exchange, routing_key, message_id, error, payload)
                SELECT 3, 'EXHAUSTED', 'stock', 1000000, 'orders', 'placed',\s""";
        site.sql("CREATE TABLE numbers (n integer)");
        site.sql("INSERT INTO numbers VALUES (0)");
        for (int size = 1; size < ROWS; size *= 2) {
            site.sql("INSERT INTO numbers SELECT n + ? FROM numbers WHERE n + ? < ?", size, size, ROWS);
        }
        site.sql(insert + "'first', 'Rare', 'a needle'");
        site.sql(insert + """
                CONCAT('m-', n), CONCAT('Order ', n, ' failed with status ', 404 + 99 * MOD(n, 2), '\n', REPEAT('at a.Frame ', 30)),
                '{"order": "an ordinary small payload"}' FROM numbers""");
        site.sql(insert + "'last', 'Rare', 'a needle'");
        site.sql(ENGINE == Site.Engine.POSTGRES ? "VACUUM ANALYZE outbox_parked" : "ANALYZE TABLE outbox_parked");
    }

    private static <T> T timed(String what, Callable<T> request) throws Exception {
        long start = System.nanoTime();
        T answer = request.call();
        System.out.printf(
                "%,d parked on %s, %s: %,d ms%n", ROWS, ENGINE, what, (System.nanoTime() - start) / 1_000_000);
        return answer;
    }
}
