package io.rabbitoutbox.systemtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;

/** One private broker for the tests of logins, policies and limits, which keep apart by users and virtual hosts. */
final class HostedBroker {
    /** It ends with the JVM. */
    static final RabbitServer SERVER = RabbitServer.startPrivate(
            RabbitOptions.defaults().withTls("localhost").withCertificateLogin().withPlugins("rabbitmq_management"));

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private HostedBroker() {}

    /** Calls the management API, which is much faster than {@code rabbitmqctl}. The JSON may use single quotes. */
    static String api(String method, String path, String json) throws Exception {
        URI uri = URI.create(SERVER.managementUrl() + "/api/" + path);
        HttpResponse<String> response = HTTP.send(
                HttpRequest.newBuilder(uri)
                        .header(
                                "Authorization",
                                "Basic "
                                        + Base64.getEncoder()
                                                .encodeToString(
                                                        uri.getUserInfo().getBytes(UTF_8)))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(json.replace('\'', '"')))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isBetween(200, 299);
        return response.body();
    }

    /** Adds a virtual host and a user, both with this name and the password {@code secret}, and returns their URI. */
    static String addTenant(String name) throws Exception {
        api("PUT", "vhosts/" + name, "{}");
        setPassword(name, "secret");
        api("PUT", "permissions/" + name + "/" + name, "{'configure':'.*','write':'.*','read':'.*'}");
        return SERVER.uri(name, "secret", name);
    }

    static void setPassword(String user, String password) throws Exception {
        api("PUT", "users/" + user, "{'password':'" + password + "','tags':''}");
    }
}
