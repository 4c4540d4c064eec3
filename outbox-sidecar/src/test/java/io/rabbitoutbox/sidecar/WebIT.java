package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.sidecar.web.Access;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who may read and change what. The server always listens on loopback here, and is only told that it does not. */
class WebIT {
    private static final String TOKEN = "sixteen-or-more-characters";
    private static final String SCRIPT = "X-Requested-With: test";

    private static final List<String> CHANGES =
            List.of("replay", "mend", "discard", "cancel", "resend", "pause", "resume", "retry", "retire");

    @AutoClose
    Site site;

    @BeforeEach
    void parkOne(@TempDir Path folder) throws SQLException {
        site = new Site(Site.Engine.H2, folder).migrated();
        site.environment.remove("OUTBOX_AMQP_URI");
        site.park("RETURNED", "x", "timeout 1", "secret");
    }

    @Test
    void anotherSitesPageCanNeitherReadNorChange() throws Exception {
        Http http = site.serve(new Access(true, Optional.empty()));
        for (String foreign : List.of(
                "Host: rebound.example",
                "Host: localhost.rebound.example",
                "Host: 127.0.0.1.rebound.example",
                "Origin: https://other.example",
                "Origin: http://127.0.0.1:1",
                "Origin: null",
                "Sec-Fetch-Site: cross-site")) {
            for (String path : List.of("/", "/metrics", "/api/state", "/api/message?parked=1")) {
                assertThat(http.get(path, foreign).status()).as(foreign + path).isEqualTo(403);
            }
            assertThat(http.send("POST", "/api/discard?id=1", foreign, SCRIPT).status())
                    .isEqualTo(403);
        }
        for (String change : CHANGES) {
            assertThat(http.send("POST", "/api/" + change).status()).as(change).isEqualTo(403);
            assertThat(http.send("POST", "/api/" + change, "Origin: null", SCRIPT)
                            .status())
                    .as(change)
                    .isEqualTo(403);
            assertThat(http.get("/api/" + change, SCRIPT).status()).as(change).isEqualTo(404);
        }
        assertThat(http.get("/../../../../simplelogger.properties").status()).isEqualTo(404);
        assertThat(site.count("outbox_parked")).isOne();

        assertThat(http.get("/", "Host: localhost:9").headers())
                .contains("200", "default-src 'none'", "frame-ancestors 'none'");
        assertThat(http.send("POST", "/api/discard?id=1", "Origin: " + http.url(), SCRIPT)
                        .status())
                .isEqualTo(200);
        assertThat(site.count("outbox_parked")).isZero();
    }

    @Test
    void onAnotherAddressOnlyMetricsAndHealthWorkWithoutAToken() throws Exception {
        Http closed = site.serve(new Access(false, Optional.empty())).awaitReady();
        assertThat(closed.get("/metrics", "Host: sidecar.example").status()).isEqualTo(200);
        assertThat(closed.get("/").body()).contains("OUTBOX_HTTP_TOKEN");
        assertThat(closed.get("/api/message?parked=1", "Authorization: Bearer ").status())
                .isEqualTo(403);

        Http locked = site.serve(new Access(false, Optional.of(TOKEN))).awaitReady();
        assertThat(locked.get("/").status()).isEqualTo(401);
        assertThat(locked.get("/api/message?parked=1").status()).isEqualTo(401);
        for (String change : CHANGES) {
            assertThat(locked.send("POST", "/api/" + change, SCRIPT, "Authorization: Bearer " + TOKEN + "x")
                            .status())
                    .as(change)
                    .isEqualTo(401);
        }
        assertThat(locked.get("/api/payload?parked=1", "Host: sidecar.example", "Authorization: Bearer " + TOKEN)
                        .body())
                .contains("secret");
    }

    @Test
    void aGroupsChangeTakesOnlyItsMembersThatTheOperatorSaw() throws Exception {
        Http http = site.serve(new Access(true, Optional.empty()));
        site.sql("""
                INSERT INTO outbox_parked (attempts, cause, error, exchange, routing_key, payload)
                SELECT 1, 'RETURNED', 'timeout ' || x, 'x', 'k', '' FROM SYSTEM_RANGE(1, 1200)""");
        site.park("RETURNED", "x", "timeout 1 and worse", "");
        String group = "cause=returned&exchange=x&pattern=timeout+%23";
        String counted = group + "&upTo=" + http.json("/api/groups").at("/groups/0/lastId");
        site.park("RETURNED", "x", "timeout 9999", "");

        assertThat(http.json("/api/group?" + group).get("next").asInt()).isEqualTo(25);
        String confirmed = counted + "&count=1201";
        for (String vague : List.of(
                "",
                "cause=returned",
                group,
                counted,
                confirmed + "&exchnage=y",
                "id=one",
                "id=",
                confirmed + "&outbox=other")) {
            assertThat(http.send("POST", "/api/discard?" + vague, SCRIPT).status())
                    .as(vague)
                    .isEqualTo(400);
        }
        assertThat(http.send("POST", "/api/discard?count=1200&" + counted, SCRIPT)
                        .body())
                .contains("Nothing was done");
        assertThat(http.send("POST", "/api/discard?once=1&" + confirmed, SCRIPT).body())
                .contains("\"count\":1201");
        assertThat(http.send("POST", "/api/discard?once=1&" + confirmed, SCRIPT).status())
                .isEqualTo(409);
        assertThat(http.json("/api/groups").findValuesAsText("count")).containsExactly("1", "1");
    }

    @Test
    void groupsAreCountedInFullAcrossRangesOfIdsAndAmongManySmallOnes() throws Exception {
        Http http = site.serve(new Access(true, Optional.empty()));
        // Each range of ids gets 150 groups of two, and one member of the first message's group.
        site.sql("""
                INSERT INTO outbox_parked (id, attempts, cause, error, exchange, routing_key, payload)
                SELECT r.x * 10000 + n.x, 1, 'RETURNED', CASEWHEN(n.x = 0, 'timeout 2', REPEAT('z', (n.x + 1) / 2)), 'x', 'k', ''
                FROM SYSTEM_RANGE(1, 3) r, SYSTEM_RANGE(0, 300) n""");
        String group = "/api/group?cause=returned&exchange=x&pattern=timeout+%23";

        assertThat(http.counted("/api/groups").get("more").asBoolean()).isTrue();
        assertThat(http.counted(group).at("/group/values/0")).hasToString("{\"1\":1,\"2\":3}");
        assertThat(http.counted(group).get("items").findValuesAsText("id"))
                .containsExactly("1", "10000", "20000", "30000");

        site.sql("DELETE FROM outbox_parked WHERE error <> 'timeout 2' OR id = 20000");
        assertThat(http.counted("/api/groups").findValuesAsText("count")).containsExactly("2");
    }
}
