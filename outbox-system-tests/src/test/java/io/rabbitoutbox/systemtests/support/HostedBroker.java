package io.rabbitoutbox.systemtests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** One private broker for the tests of logins, policies and limits, which keep apart by users and virtual hosts. */
public final class HostedBroker {
    private static final String SIGNING_KEY = UUID.randomUUID().toString();

    /** It is impatient with consumers, takes larger messages than its client does by default, and ends with the JVM. */
    public static final RabbitServer SERVER = RabbitServer.startPrivate(RabbitOptions.defaults()
            .withTls("localhost")
            .withCertificateLogin()
            .withPlugins("rabbitmq_management", "rabbitmq_auth_backend_oauth2")
            .withConfig(
                    "auth_backends.1 = internal",
                    "auth_backends.2 = rabbit_auth_backend_oauth2",
                    "max_message_size = 80000000",
                    "consumer_timeout = 3000")
            .withAdvancedConfig("""
                    [{rabbit, [{channel_tick_interval, 200}, {quorum_tick_interval, 300}]},
                     {rabbitmq_auth_backend_oauth2, [
                       {resource_server_id, <<"rabbitmq">>},
                       {key_config, [{signing_keys, #{<<"key">> => {map,
                         #{<<"kty">> => <<"MAC">>, <<"alg">> => <<"HS256">>, <<"value">> => <<"%s">>}}}}]}]}].
                    """.formatted(SIGNING_KEY)));

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private HostedBroker() {}

    /** Calls the management API, which is much faster than {@code rabbitmqctl}. The JSON may use single quotes. */
    public static String api(String method, String path, String json) throws Exception {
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
    public static String addTenant(String name) throws Exception {
        api("PUT", "vhosts/" + name, "{}");
        setPassword(name, "secret");
        api("PUT", "permissions/" + name + "/" + name, "{'configure':'.*','write':'.*','read':'.*'}");
        return SERVER.uri(name, "secret", name);
    }

    /** An OAuth 2 token with every permission. */
    public static String token(Instant expiry) {
        String claims = """
                {"sub":"service","aud":["rabbitmq"],"exp":%d,
                 "scope":["rabbitmq.configure:*/*","rabbitmq.write:*/*","rabbitmq.read:*/*"]}""";
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        String signed = base64.encodeToString("{\"alg\":\"HS256\",\"kid\":\"key\"}".getBytes(UTF_8)) + "."
                + base64.encodeToString(
                        claims.formatted(expiry.getEpochSecond()).getBytes(UTF_8));
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(SIGNING_KEY.getBytes(UTF_8), "HmacSHA256"));
            return signed + "." + base64.encodeToString(mac.doFinal(signed.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void setPolicy(String virtualHost, String pattern, String definition) throws Exception {
        api(
                "PUT",
                "policies/" + virtualHost + "/policy",
                "{'pattern':'%s','apply-to':'queues','definition':%s}".formatted(pattern, definition));
    }

    public static void setPassword(String user, String password) throws Exception {
        api("PUT", "users/" + user, "{'password':'" + password + "','tags':''}");
    }
}
