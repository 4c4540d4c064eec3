package io.rabbitoutbox.servers;

import com.rabbitmq.client.ConnectionFactory;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;

/** Where a broker is, and how to log in to it. */
record AmqpAddress(URI uri) {
    static AmqpAddress parse(String text) {
        String expected = "Expected amqp://user:password@host:port/vhost";
        URI uri;
        try {
            uri = new URI(text);
        } catch (URISyntaxException e) {
            // Not chained: its message quotes the password.
            throw new IllegalArgumentException(expected + " (" + e.getReason() + ")");
        }
        if (uri.getHost() == null || !("amqp".equals(uri.getScheme()) || "amqps".equals(uri.getScheme()))) {
            throw new IllegalArgumentException(expected);
        }
        return new AmqpAddress(uri);
    }

    static AmqpAddress of(String host, int port, String user, String password) {
        return parse("amqp://" + host + ":" + port).withLogin(user, password, "/");
    }

    String host() {
        return uri.getHost();
    }

    int port() {
        return ConnectionFactory.portOrDefault(uri.getPort(), "amqps".equals(uri.getScheme()));
    }

    AmqpAddress withLogin(String user, String password, String vhost) {
        return parse("%s://%s:%s@%s:%s/%s"
                .formatted(uri.getScheme(), encode(user), encode(password), host(), port(), encode(vhost)));
    }

    AmqpAddress at(String scheme, String host, int port) {
        String login = uri.getRawUserInfo() == null ? "" : uri.getRawUserInfo() + "@";
        String query = uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery();
        return parse(scheme + "://" + login + host + ":" + port + uri.getRawPath() + query);
    }

    void probe() throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri(uri);
        factory.setAutomaticRecoveryEnabled(false);
        factory.newConnection().close();
    }

    private static String encode(String part) {
        return URLEncoder.encode(part, StandardCharsets.UTF_8).replace("+", "%20");
    }
}
