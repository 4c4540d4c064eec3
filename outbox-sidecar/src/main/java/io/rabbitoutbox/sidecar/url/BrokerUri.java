package io.rabbitoutbox.sidecar.url;

import io.rabbitoutbox.amqp.Rabbit;

/** The URI of a broker. It is not a record, because a record's toString would show the password. */
public final class BrokerUri {
    public final String text;
    public final String user;
    public final String password;
    public final String virtualHost;

    /** Throws IllegalArgumentException if the library would not accept the URI. */
    public BrokerUri(String text) {
        Rabbit.builder(text);
        ServerUrl url = new ServerUrl(text);
        this.text = text.strip();
        user = url.user.orElse("guest");
        password = url.password.orElse("guest");
        virtualHost = url.path.isEmpty() ? "/" : url.path;
    }

    public boolean isEncrypted() {
        return text.regionMatches(true, 0, "amqps:", 0, "amqps:".length());
    }
}
