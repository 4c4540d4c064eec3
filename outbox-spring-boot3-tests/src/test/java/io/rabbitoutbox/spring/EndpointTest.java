package io.rabbitoutbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rabbitoutbox.subscription.PermanentFailure;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Actuator's endpoint and health, over HTTP. */
class EndpointTest {
    private static final String WEB =
            "Health.*|Availability.*|ApplicationAvailability|.*Endpoint|EndpointJackson|ManagementContext|ServletManagementContext"
                    + "|.*ServletWebServer.*|DispatcherServlet|WebMvc|HttpMessageConverters|Jackson";

    private final HttpClient http = HttpClient.newHttpClient();
    private String base;

    static class Picky {
        final List<String> handled = new CopyOnWriteArrayList<>();
        volatile boolean refuses = true;

        @OutboxListener("${unique}")
        void on(Greeting greeting) {
            if (refuses) {
                throw new PermanentFailure("cannot greet " + greeting.fullName());
            }
            handled.add(greeting.fullName());
        }
    }

    @Test
    void onlyReadsAndShowsNoPayloadByDefault() throws Exception {
        try (Host host = withParkedMessage(Map.of())) {
            JsonNode status = json("GET", "outbox", "");
            assertThat(Stream.of("/health/status", "/parked", "/subscriptions/0/hasCircuitBreaker", "/relays/0/role")
                            .map(path -> status.at(path).asText()))
                    .containsExactly("UP", "1", "true", "ACTIVE");
            assertThat(json("GET", "outbox/trace?word=order%2F1", "").toString())
                    .contains("PARKED")
                    .doesNotContain("Secret");
            JsonNode parked = json("GET", "outbox/parked?ids=1", "");
            assertThat(parked.at("/messages/0/messageId").asText()).isEqualTo("order/1");
            assertThat(parked.toString()).doesNotContain("Secret", "payload");

            assertThat(send("POST", "outbox/pause", "{\"relay\":true}").statusCode())
                    .isEqualTo(405);
            assertThat(host.rows("outbox_pause")).isZero();
        }
    }

    @Test
    void pausesAndReplaysWhereItsAccessAllows() throws Exception {
        try (Host host = withParkedMessage(Map.of("access", "unrestricted", "show-payloads", "always"))) {
            String subscription = "{\"subscription\":\"" + host.unique + "\",\"reason\":\"deploy\"}";
            JsonNode parked = json("GET", "outbox/parked?ids=1&cause=permanent", "");
            assertThat(parked.at("/messages/0/error").asText()).contains("cannot greet Secret");
            assertThat(new String(parked.get("payloadBase64").binaryValue(), UTF_8))
                    .contains("Secret");
            for (String[] mistake :
                    new String[][] {{"replay", "{}"}, {"pause", "{}"}, {"pause", "{\"subscription\":\"x\"}"}}) {
                assertThat(send("POST", "outbox/" + mistake[0], mistake[1]).statusCode())
                        .isEqualTo(400);
            }

            assertThat(json("POST", "outbox/pause", subscription).get("changed").asBoolean())
                    .isTrue();
            Host.eventually()
                    .until(() -> json("GET", "health/outbox", "")
                            .get("status")
                            .asText()
                            .equals("PAUSED"));
            assertThat(json("GET", "health", "").get("status").asText()).isEqualTo("UP");
            host.bean(Picky.class).refuses = false;
            assertThat(json("POST", "outbox/replay", subscription)
                            .get("replayed")
                            .asInt())
                    .isOne();
            json("POST", "outbox/resume", subscription);

            Host.eventually().until(() -> host.bean(Picky.class).handled.equals(List.of("Secret")));
            assertThat(host.column("SELECT kind FROM outbox_action_log WHERE reason = 'deploy' ORDER BY id"))
                    .containsExactly("PAUSE", "REPLAY", "RESUME");
        }
    }

    private Host withParkedMessage(Map<String, String> settings) {
        Host host = Host.of(WEB, Greeting.Type.class, Picky.class)
                .with("spring.main.web-application-type", "servlet")
                .with("server.address", "127.0.0.1")
                .with("server.port", 0)
                .with("server.shutdown", "immediate")
                .with("spring.jackson.property-naming-strategy", "SNAKE_CASE")
                .with("management.endpoints.web.exposure.include", "*")
                .with("management.endpoint.health.show-components", "always")
                .with("outbox.subscriptions.defaults.circuit-breaker-failures", 5);
        settings.forEach((name, value) -> host.with("management.endpoint.outbox." + name, value));
        host.start();
        base = "http://127.0.0.1:" + host.context().getEnvironment().getProperty("local.server.port") + "/actuator/";
        host.enqueue(Greeting.message(host, "Secret").withId("order/1"));
        host.awaitRows("outbox_parked", 1);
        return host;
    }

    private JsonNode json(String method, String path, String body) throws Exception {
        HttpResponse<String> response = send(method, path, body);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return new ObjectMapper().readTree(response.body());
    }

    private HttpResponse<String> send(String method, String path, String body) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(base + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        return http.send(request, HttpResponse.BodyHandlers.ofString());
    }
}
