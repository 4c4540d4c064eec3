package io.rabbitoutbox.sidecar;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.worker.Worker;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.WorkQueue;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that pause, retry and retire, and what an observing sidecar reports meanwhile with no watch setting. */
class ControlIT {
    @Test
    void pauseRetryAndRetire(@TempDir Path folder) throws Exception {
        try (Site site = new Site(Site.Engine.valueOf(System.getProperty("engine", "POSTGRES")), folder).migrated()) {
            site.environment.put("OUTBOX_OBSERVE_ONLY", "true");
            Connections service = site.service();
            List<Integer> attempts = new CopyOnWriteArrayList<>();
            Function<String, Subscription> start =
                    queue -> site.own(Subscription.builder("stock", service.store, service.rabbit.orElseThrow())
                                    .queue(WorkQueue.quorum(queue))
                                    .retryDelays(ofMinutes(7))
                                    .onAny(Codec.text(), (delivery, transaction) -> {
                                        attempts.add(delivery.attempt());
                                        if (delivery.attempt() == 1) {
                                            throw new IllegalStateException("not yet");
                                        }
                                    })
                                    .build())
                            .start()
                            .awaitReady(ofSeconds(60));
            Subscription old = start.apply(site.name);
            site.own(Relay.builder(service.store, service.rabbit.orElseThrow()).build())
                    .start();
            site.insert("", site.name, "first");
            Site.eventually()
                    .until(() -> site.cli("retry-now", "stock", "--json")
                                    .json()
                                    .get("retries")
                                    .asInt()
                            == 1);
            Site.eventually().until(() -> attempts.equals(List.of(1, 2)));

            assertThat(site.cli("pause", "stock", "--by", "Zoe", "--reason", "deploy", "--json")
                            .ok())
                    .isEqualToIgnoringNewLines("{\"subscription\":\"stock\",\"paused\":true,\"changed\":true}");
            assertThat(site.cli("pause", "stok").err()).contains("No subscription 'stok'", "'stock'");
            assertThat(site.cli("pause").status()).isEqualTo(2);
            old.close();
            Site.eventually()
                    .until(() ->
                            service.control.subscriptions().get(0).instances().isEmpty());
            site.insert("", site.name, "second");
            site.awaitCount("outbox_message", 0);
            assertThat(site.cli("pause", "--relay").ok()).contains("The relay is paused.");

            MeterRegistry meters = new SimpleMeterRegistry();
            Worker worker = site.own(new Worker(service.config, meters));
            worker.start();
            Site.eventually().ignoreExceptions().until(() -> gauge(meters, "queue.messages", "role", "work") == 1);
            assertThat(worker.problems()).isEmpty();
            assertThat(List.of(
                            gauge(meters, "queue.stopped", "role", "work"),
                            gauge(meters, "subscription.paused", "subscription", "stock"),
                            gauge(meters, "relay.paused"),
                            gauge(meters, "queue.messages", "queue", site.name + ".retry.7m"),
                            gauge(meters, "breaker.open")))
                    .containsExactly(1.0, 1.0, 1.0, 0.0, 0.0);

            Subscription moved = start.apply(site.name + "-2");
            JsonNode listed = site.cli("subscriptions", "--json").json().get(0);
            assertThat(Stream.of("/state", "/pause/reason", "/leftQueues/0/name")
                            .map(path -> listed.at(path).asText()))
                    .containsExactly("paused", "deploy", site.name);
            assertThat(site.cli("subscriptions").ok())
                    .contains("paused by 'Zoe'", "left behind      queue '" + site.name + "'");
            assertThat(site.cli("status", "--queues").ok()).containsPattern(site.name + " +left +1 +0");
            assertThat(site.cli("retire", "stock", "--dry-run").ok())
                    .contains("Would remove queue '" + site.name + ".due'");
            assertThat(site.cli("retire", "stock", "--json").json().get("moved").asInt())
                    .isOne();
            assertThat(site.cli("resume", "stock").ok()).contains("is resumed");

            Site.eventually().until(() -> attempts.equals(List.of(1, 2, 1)));
            assertThat(site.count("outbox_action_log WHERE kind = 'RETIRE' AND messages = 1"))
                    .isOne();

            Site.eventually()
                    .untilAsserted(() ->
                            assertThat(site.cli("status", "--queues").ok()).containsPattern("-2.retry.7m +rung +1 "));
            assertThat(site.cli("hand-back", "stock").err()).contains("is running");
            moved.close();
            Site.eventually()
                    .until(() ->
                            service.control.subscriptions().get(0).instances().isEmpty());
            assertThat(site.cli("hand-back", "stock").ok()).contains("1 message handed back.");
        }
    }

    private static double gauge(MeterRegistry meters, String name, String... tags) {
        return meters.get("outbox." + name).tags(tags).gauge().value();
    }
}
