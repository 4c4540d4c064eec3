package io.rabbitoutbox.spring;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonRawValue;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.subscription.RequestRefused;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

class IdempotentRequestTest {
    private static final int SLOW = 7;
    private static final CompletableFuture<Void> slowOneStarted = new CompletableFuture<>();
    private static final CompletableFuture<Void> slowOneMayEnd = new CompletableFuture<>();

    private final HttpClient http = HttpClient.newHttpClient();
    private URI payments;

    record Payment(long cents) {}

    record Receipt(UUID id, Instant paidAt) {}

    record Raw(@JsonRawValue String json) {}

    @RestController
    static class Payments {
        @Autowired
        InboxTemplate inbox;

        @Autowired
        OutboxTemplate outbox;

        @PostMapping("/accounts/{account}/payments")
        @ResponseStatus(HttpStatus.CREATED)
        @Transactional
        public Receipt pay(
                @PathVariable("account") String account,
                @RequestHeader(name = "Idempotency-Key", required = false) String key,
                @RequestBody Payment payment)
                throws IOException {
            return inbox.runOnce("payments", account, key, payment, Receipt.class, () -> charge(payment));
        }

        @ExceptionHandler
        public ProblemDetail refused(RequestRefused e) {
            return ProblemDetail.forStatusAndDetail(HttpStatusCode.valueOf(e.httpStatus()), e.getMessage());
        }

        @ExceptionHandler(IOException.class)
        @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
        public void failed() {}

        private Receipt charge(Payment payment) throws IOException {
            outbox.enqueue(Message.to("", "paid " + payment.cents(), new byte[0]));
            if (payment.cents() < 0) {
                throw new IOException("Spring would commit after this");
            } else if (payment.cents() == SLOW) {
                slowOneStarted.complete(null);
                slowOneMayEnd.join();
            }
            return new Receipt(UUID.randomUUID(), Instant.now());
        }
    }

    @Test
    void aControllerAnswersAsTheDraftAsks() {
        try (Host host = Host.of(
                        "Jackson|HttpMessageConverters|DispatcherServlet|WebMvc|ServletWebServerFactory|TomcatServletWebServer",
                        Payments.class)
                .with("spring.main.web-application-type", "servlet")
                .with("server.address", "127.0.0.1")
                .with("server.port", 0)
                .with("outbox.relay.enabled", false)
                .start()) {
            payments = URI.create("http://127.0.0.1:"
                    + host.context().getEnvironment().getProperty("local.server.port") + "/accounts/a1/payments");

            CompletableFuture<HttpResponse<String>> first = post("\"k1\"", "{\"cents\": 7}");
            try {
                assertThat(slowOneStarted).succeedsWithin(ofSeconds(60));
                assertProblem(post("\"k1\"", "{\"cents\": 7}").join(), 409, "is running");
            } finally {
                slowOneMayEnd.complete(null);
            }
            assertThat(first.join().statusCode()).isEqualTo(201);

            HttpResponse<String> repeat = post("\"k1\"", "{ \"cents\":7 }").join();
            assertThat(repeat.statusCode()).isEqualTo(201);
            assertThat(repeat.body()).contains("paidAt").isEqualTo(first.join().body());
            assertProblem(post("\"k1\"", "{\"cents\": 8}").join(), 422, "another request");
            assertProblem(post(null, "{\"cents\": 8}").join(), 400, "missing");

            assertThat(post("\"k2\"", "{\"cents\": -1}").join().statusCode()).isEqualTo(503);
            assertThat(post("\"k2\"", "{\"cents\": 9}").join().statusCode()).isEqualTo(201);
            assertThat(host.column("SELECT routing_key FROM outbox_message ORDER BY id"))
                    .containsExactly("paid 7", "paid 9");

            // The order of a Map.of differs from one JVM to the next.
            UUID kept = runOnce(host, "{\"a\": 1, \"b\": [{\"c\": 2, \"d\": 0.1}]}");
            assertThat(runOnce(host, "{\"b\": [{\"d\": 0.1, \"c\": 2}], \"a\": 1}"))
                    .isEqualTo(kept);
            assertThatThrownBy(() -> runOnce(host, "{\"a\": 1, \"b\": [{\"c\": 2, \"d\": 0.10000000000000000001}]}"))
                    .isInstanceOf(RequestRefused.class);
        }
    }

    private static UUID runOnce(Host host, String json) {
        Raw request = new Raw(json);
        return host.transactions()
                .execute(status -> host.bean(InboxTemplate.class)
                        .runOnce("raw", "a1", "k", request, UUID.class, UUID::randomUUID));
    }

    private CompletableFuture<HttpResponse<String>> post(String key, String json) {
        HttpRequest.Builder request = HttpRequest.newBuilder(payments)
                .timeout(ofSeconds(60))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json));
        if (key != null) {
            request.header("Idempotency-Key", key);
        }
        return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    private static void assertProblem(HttpResponse<String> response, int status, String detail) {
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(response.body()).contains(detail);
    }
}
