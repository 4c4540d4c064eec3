package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built jar between a Python producer and a Python consumer, and the person on call who mends what fails. */
class OnCallIT {
    private static final String TRACEPARENT = " 00-11111111111111111111111111111111-2222222222222222-01";

    @TempDir
    Path folder;

    @AutoClose
    Site site;

    @BeforeEach
    void createSite() {
        site = new Site(Site.Engine.POSTGRES, folder);
    }

    @Test
    void rowsFromPythonArriveByteForByteAndFailuresAreReplayedOnTheCommandLine() throws Exception {
        site.configure("""
                exchanges:
                  $: {type: topic}
                queues:
                  $.billing:
                    needs-consumer: false
                    bindings: [{exchange: $, key: order.*}]
                """);
        site.jar("migrate").ok();
        RunningJar sidecar = site.start("run");
        sidecar.http().awaitReady();

        byte[] noise = new byte[200_000];
        new Random(1).nextBytes(noise);
        List<String> good =
                List.of(line("empty", new byte[0]), line("text", "grüß 🐇\r\n".getBytes(UTF_8)), line("noise", noise));
        insert(site.name, "order.placed", good);
        assertThat(receive(3)).containsExactlyInAnyOrderElementsOf(traced(good));

        List<String> unbound = List.of(
                line("refund-1", "secret".getBytes(UTF_8)), line("refund-2", noise), line("refund-3", new byte[1]));
        List<String> astray = List.of(line("astray", noise));
        insert(site.name, "refund.made", unbound);
        insert(site.name + ".typo", "order.placed", astray);
        site.awaitCount("outbox_parked", 4);
        assertThat(site.jar("status", "--json").json().get("parked").asInt()).isEqualTo(4);

        Rabbit rabbit = site.service().rabbit.orElseThrow();
        Exchange missing = Exchange.topic(site.name + ".typo");
        rabbit.ports().declare(missing);
        rabbit.ports()
                .declare(
                        WorkQueue.existing(site.name + ".billing")
                                .boundTo(Exchange.existing(site.name), "refund.*")
                                .boundTo(missing, "#"),
                        false);
        assertThat(site.cli("parked", "replay", "--cause", "captured").ok()).contains("3 messages replayed");
        assertThat(receive(3)).containsExactlyInAnyOrderElementsOf(traced(unbound));

        String id = site.jar("parked", "list", "--cause", "rejected", "--json")
                .json()
                .at("/0/id")
                .asText();
        Path saved = folder.resolve("payload");
        assertThat(site.jar("parked", "show", id, "--payload-to", saved.toString())
                        .ok())
                .contains("astray", "NOT_FOUND", "traceparent");
        assertThat(saved).hasBinaryContent(noise);
        assertThat(site.jar("parked", "replay", id).ok()).contains("1 message replayed");
        assertThat(receive(1)).isEqualTo(traced(astray));
        assertThat(sidecar.log()).doesNotContain(site.database.password(), "secret");
    }

    private static String line(String id, byte[] payload) {
        return id + " " + Base64.getEncoder().encodeToString(payload);
    }

    private static List<String> traced(List<String> lines) {
        return lines.stream().map(line -> line + TRACEPARENT).toList();
    }

    private void insert(String exchange, String routingKey, List<String> lines) throws Exception {
        site.python(String.join("\n", lines), "insert", exchange, routingKey);
    }

    private List<String> receive(int messages) throws Exception {
        return site.python("", "receive", site.name + ".billing", String.valueOf(messages));
    }
}
