package io.rabbitoutbox.servers;

import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A RabbitMQ broker. On the shared one, tests keep apart by unique names; whatever changes the broker itself needs a
 * private one, and throws {@link IllegalStateException} otherwise.
 */
public final class RabbitServer implements AutoCloseable {
    private final AmqpAddress address;
    private final @Nullable RabbitNode node;

    private RabbitServer(AmqpAddress address, @Nullable RabbitNode node) {
        this.address = address;
        this.node = node;
    }

    static RabbitServer shared(AmqpAddress address) {
        return new RabbitServer(address, null);
    }

    /** Starts a private broker from installed binaries, with default options. */
    public static RabbitServer startPrivate() {
        return startPrivate(RabbitOptions.defaults());
    }

    /** Starts a private broker from installed binaries. */
    public static RabbitServer startPrivate(RabbitOptions options) {
        return of(RabbitNode.start(options));
    }

    static RabbitServer of(RabbitNode node) {
        return new RabbitServer(node.address(), node);
    }

    /** The AMQP URI, with credentials. */
    public String uri() {
        return address.uri().toString();
    }

    /** The AMQP URI for another user or virtual host. */
    public String uri(String user, String password, String vhost) {
        return address.withLogin(user, password, vhost).uri().toString();
    }

    /** The AMQP URI that leads through a {@link TcpProxy} on this port. */
    public String uriVia(int proxyPort) {
        return address.at(address.uri().getScheme(), Loopback.HOST, proxyPort)
                .uri()
                .toString();
    }

    /** The host of {@link #uri()}. */
    public String host() {
        return address.host();
    }

    /** The port of {@link #uri()}. */
    public int port() {
        return address.port();
    }

    /** The port of the listener that {@link RabbitOptions#withTls} added. */
    public int tlsPort() {
        return tls().port();
    }

    /** The {@code amqps} URI. Its host is {@code localhost}, whatever name the certificate bears. */
    public String tlsUri() {
        return address.at("amqps", "localhost", tlsPort()).uri().toString();
    }

    /** A client context that trusts this broker's CA and no other. */
    public SSLContext sslContext() {
        return tls().clientContext();
    }

    /** The PEM file of this broker's CA. */
    public Path caCertificate() {
        return tls().caCertificate();
    }

    /** As {@link #sslContext()}, and it presents {@link #clientCertificate()}. */
    public SSLContext sslContextWithClientCertificate() {
        return tls().client().context();
    }

    /** The PEM file of a certificate for the user of {@link #uri()}, signed by this broker's CA. */
    public Path clientCertificate() {
        return tls().client().certificate();
    }

    /** The PEM file of that certificate's key, in PKCS #8. */
    public Path clientKey() {
        return tls().client().key();
    }

    /** The management plugin's address with an administrator's login, as {@code http://user:password@host:port}. */
    public String managementUrl() {
        String url = node().managementUrl();
        if (url == null) {
            throw new IllegalStateException("This broker was started without the plugin rabbitmq_management");
        }
        return url;
    }

    /** Runs {@code rabbitmqctl} and returns its output, or throws with that output if it fails. */
    public String ctl(String... arguments) {
        return node().ctl(arguments);
    }

    /** Adds a virtual host, with full permissions for the user of {@link #uri()}, and returns its URI. */
    public String addVhost(String vhost) {
        ctl("add_vhost", vhost);
        ctl("set_permissions", "-p", vhost, RabbitNode.USER, ".*", ".*", ".*");
        return uri(RabbitNode.USER, node().password(), vhost);
    }

    /** Adds a user with these permission patterns on an existing virtual host, and returns the user's URI. */
    public String addUser(String user, String password, String vhost, String configure, String write, String read) {
        ctl("add_user", "--", user, password);
        ctl("set_permissions", "-p", vhost, "--", user, configure, write, read);
        return uri(user, password, vhost);
    }

    /** Raises the memory alarm, which blocks publishers. */
    public Fault memoryAlarm() {
        return override("vm_memory_monitor", "vm_memory_high_watermark", "{absolute, 1}");
    }

    /** Raises the disk alarm, which blocks publishers. */
    public Fault diskAlarm() {
        return override("rabbit_disk_monitor", "disk_free_limit", Long.toString(Long.MAX_VALUE));
    }

    /** Ends the broker with SIGKILL. A quorum queue declared a moment earlier comes back without a leader. */
    public void kill() {
        node().daemon().kill();
    }

    /** Shuts the broker down in good order. */
    public void stop() {
        node().daemon().stop();
    }

    /** Stops the broker if it runs, starts it on the same ports and data, and waits until it takes connections. */
    public void restart() {
        node().daemon().restart();
    }

    /** Ends a private broker and deletes its data. Leaves the shared one alone. */
    @Override
    public void close() {
        if (node != null) {
            node.daemon().close();
        }
    }

    /** Uses {@code eval} because no command reads the old value back, and defaults differ between versions. */
    private Fault override(String module, String setting, String value) {
        String setter = module + ":set_" + setting;
        String old = ctl("eval", "Old = %s:get_%s(), ok = %s(%s), Old.".formatted(module, setting, setter, value));
        return () -> ctl("eval", "ok = %s(%s).".formatted(setter, old.strip()));
    }

    private RabbitNode node() {
        if (node == null) {
            throw new IllegalStateException("Other tests share this broker; use RabbitServer.startPrivate()");
        }
        return node;
    }

    private TlsListener tls() {
        TlsListener tls = node().tls();
        if (tls == null) {
            throw new IllegalStateException("This broker was started without RabbitOptions.withTls");
        }
        return tls;
    }
}
