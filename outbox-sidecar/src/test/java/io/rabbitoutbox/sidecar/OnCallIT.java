package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The built jar between a Python producer and a Python consumer, and the person on call who mends what fails. */
class OnCallIT {
    private static final String TRACEPARENT = " 00-11111111111111111111111111111111-2222222222222222-01";
    private static final String MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>";
    private static final String TOKEN = "a-token-for-this-test";

    @TempDir
    Path folder;

    @AutoClose
    Site site;

    @BeforeEach
    void createSite() {
        site = new Site(Site.Engine.POSTGRES, folder);
    }

    @Test
    void rowsFromPythonArriveByteForByteAndFailuresAreReplayedInTheBrowserAndOnTheCommandLine() throws Exception {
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
        Http http = sidecar.http().awaitReady();

        byte[] noise = new byte[200_000];
        new Random(1).nextBytes(noise);
        List<String> good =
                List.of(line("empty", new byte[0]), line("text", "grüß 🐇\r\n".getBytes(UTF_8)), line("noise", noise));
        insert(site.name, "order.placed", good);
        assertThat(receive(3)).containsExactlyInAnyOrderElementsOf(traced(good));

        List<String> unbound = List.of(
                line("refund-1", MARKUP.getBytes(UTF_8)), line("refund-2", noise), line("refund-3", new byte[1]));
        List<String> astray = List.of(line("astray", noise));
        insert(site.name, "refund.made", unbound);
        insert(site.name + ".typo", "order.placed", astray);
        site.awaitCount("outbox_parked", 4);
        assertThat(site.jar("status", "--json").json().get("parked").asInt()).isEqualTo(4);

        Browser browser = site.own(new Browser());
        browser.open(http.url());
        browser.awaitTexts("#node-parked .count", "4");
        browser.awaitText("#relays", "leading");
        browser.awaitText("#queues", site.name + ".billing", site.name + ".capture");
        browser.awaitTexts(".toggle .pill", "captured", "rejected");
        browser.type("#search-text", "no BINDING");
        browser.awaitTexts(".toggle .pill", "captured");
        browser.click(".toggle", "captured");
        browser.click(".members button", "#");
        browser.awaitText("#detail", "refund-1", "refund.made", "No binding", "traceparent");
        browser.awaitTexts("#payload", MARKUP);
        browser.screenshot("detail");

        Rabbit rabbit = site.service().rabbit.orElseThrow();
        Exchange missing = Exchange.topic(site.name + ".typo");
        rabbit.ports().declare(missing);
        rabbit.ports()
                .declare(
                        WorkQueue.existing(site.name + ".billing")
                                .boundTo(Exchange.existing(site.name), "refund.*")
                                .boundTo(missing, "#"),
                        false);
        browser.click("#detail button", "Replay");
        assertThat(receive(1)).isEqualTo(traced(unbound.subList(0, 1)));
        browser.awaitTexts(".toggle strong", "2");
        browser.click(".summary button", "Replay all");
        browser.click("#confirm-yes", "Replay");
        assertThat(receive(2)).containsExactlyInAnyOrderElementsOf(traced(unbound.subList(1, 3)));
        browser.awaitText("#groups-note", "No parked message matches");
        assertThat(browser.complaints()).isEmpty();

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
        browser.awaitTexts("#node-parked .count", "0");
        assertThat(sidecar.log()).doesNotContain(site.database.password(), "bold");

        sidecar.close();
        browser.awaitTexts("#health", "Offline");
        browser.awaitTexts("#node-outbox .count", "–");
    }

    @Test
    void besideAServiceItShowsLadderAndHeldKeysBehindATokenAndDiscardsAGroup() throws Exception {
        site.migrated().environment.put("OUTBOX_HTTP_TOKEN", TOKEN);
        Connections service = site.service();
        Rabbit rabbit = service.rabbit.orElseThrow();
        Exchange orders = Exchange.topic(site.name);
        List<String> handled = new CopyOnWriteArrayList<>();
        site.own(Subscription.builder(site.name + ".stock", service.store, rabbit)
                        .ordered()
                        .retryDelays(ofMillis(10))
                        .on(MessageType.of(orders, "placed", Codec.text()), (delivery, transaction) -> {
                            if (delivery.payload().startsWith("bad")) {
                                throw new IllegalStateException(MARKUP + delivery.payload());
                            }
                            handled.add(delivery.payload());
                        })
                        .build())
                .start()
                .awaitReady(ofSeconds(60));
        site.own(Relay.builder(service.store, rabbit).declare(orders).build()).start();
        for (String payload : List.of("bad 1", "bad 22", "after")) {
            site.sql(
                    "INSERT INTO outbox_message (exchange, routing_key, ordering_key, payload) VALUES (?, 'placed', ?, ?)",
                    site.name,
                    payload.equals("bad 22") ? "other" : "<i>key</i>",
                    payload.getBytes(UTF_8));
        }
        Http http = site.start("run", "--observe-only").http();

        Browser browser = site.own(new Browser());
        browser.open(http.url());
        browser.type("#token", "not-the-right-token", Keys.ENTER);
        browser.awaitText("#login", "not accepted");
        browser.type("#token", TOKEN, Keys.ENTER);
        browser.awaitText("#held", "<i>key</i>", site.name + ".stock", MARKUP);
        browser.awaitText("#queues", site.name + ".stock", "due: 0");
        browser.awaitTexts(".toggle strong", "2");
        browser.awaitTexts("#relays .pill", "leading");
        browser.awaitTexts("main img, main b, main i");
        browser.screenshot("dashboard");

        browser.click(".summary button", "Discard all");
        browser.click("#confirm-no", "Cancel");
        assertThat(site.count("outbox_parked")).isEqualTo(2);
        browser.click(".summary button", "Discard all");
        browser.click("#confirm-yes", "Discard");
        browser.awaitText("#groups-note", "Nothing is parked");
        Site.eventually().untilAsserted(() -> assertThat(handled).containsExactly("after"));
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
