package io.rabbitoutbox.sidecar.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.config.BrokerConfig;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.url.ManagementUrl;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Optional;
import javax.net.ssl.HttpsURLConnection;

/** Reads one virtual host through RabbitMQ's management API. Its methods throw OutboxException with the cause. */
final class ManagementApi {
    private static final int TIMEOUT_MILLIS = 10_000;

    private final BrokerConfig broker;
    private final ManagementUrl url;
    private final String virtualHost;

    ManagementApi(BrokerConfig broker) {
        this.broker = broker;
        this.url = broker.settings().managementUrl.orElseThrow().get();
        this.virtualHost = broker.uri().get().virtualHost();
    }

    /** All queues, exchanges or bindings, with only the named fields. */
    JsonNode list(String kind, String... fields) {
        return get(kind + "/" + encode(virtualHost) + "?columns=" + String.join(",", fields))
                .filter(JsonNode::isArray)
                .orElseThrow(() -> new SetupException(
                        SetupException.Code.BROKER_REFUSED,
                        "The management API at " + url.root + " does not show the virtual host "
                                + Printable.quote(virtualHost) + " to this login.",
                        "Check amqp.management-url and its password, and give the user the tag management and a"
                                + " permission on that virtual host."));
    }

    /** What one of the policies or operator-policies sets, unless the login lacks the tag policymaker. */
    Optional<JsonNode> definition(String kind, String name) {
        return get(kind + "/" + encode(virtualHost) + "/" + encode(name)).map(policy -> policy.path("definition"));
    }

    String brokerVersion() {
        return get("overview?columns=rabbitmq_version")
                .map(overview -> overview.path("rabbitmq_version").asText())
                .orElse("");
    }

    /** Nothing if it is refused or not found. */
    private Optional<JsonNode> get(String path) {
        try {
            HttpURLConnection request = (HttpURLConnection)
                    URI.create(url.root + "/api/" + path).toURL().openConnection();
            if (request instanceof HttpsURLConnection secure) {
                broker.tls()
                        .ifPresent(tls -> secure.setSSLSocketFactory(tls.get().getSocketFactory()));
            }
            // A redirect could lead the password to another server.
            request.setInstanceFollowRedirects(false);
            request.setConnectTimeout(TIMEOUT_MILLIS);
            request.setReadTimeout(TIMEOUT_MILLIS);
            request.setRequestProperty("Accept", "application/json");
            request.setRequestProperty("Authorization", broker.authorization(url));
            try {
                return answer(request);
            } finally {
                request.disconnect();
            }
        } catch (JsonProcessingException e) {
            throw failure("answers with something other than JSON");
        } catch (IOException e) {
            throw failure("cannot be reached: " + Printable.line(e.toString()));
        }
    }

    private Optional<JsonNode> answer(HttpURLConnection request) throws IOException {
        int status = request.getResponseCode();
        if (status == HttpURLConnection.HTTP_UNAUTHORIZED
                || status == HttpURLConnection.HTTP_FORBIDDEN
                || status == HttpURLConnection.HTTP_NOT_FOUND) {
            return Optional.empty();
        } else if (status != HttpURLConnection.HTTP_OK) {
            throw failure("answers with the HTTP status " + status);
        }
        try (InputStream body = request.getInputStream()) {
            return Optional.of(Json.MAPPER.readTree(body));
        }
    }

    private OutboxException failure(String what) {
        return new OutboxException("The management API at " + url.root + " " + what);
    }

    private static String encode(String segment) {
        return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
    }
}
