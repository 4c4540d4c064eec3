package io.rabbitoutbox.spring.broker;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.service.connection.ConnectionDetails;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/**
 * Reads the broker's address as Boot does. Boot's own classes for this need Spring AMQP, which the application may not
 * have, and are in another package in each of Boot 3.5, 4.0 and 4.2.
 */
public final class RabbitSettings {
    /** The client's own limit on the size of a message that it receives. */
    private static final DataSize CLIENTS_INBOUND_LIMIT = DataSize.ofMegabytes(64);

    /** Boot does not percent-decode these parts. Neither does this, except for %2F, which stands for a slash in a virtual host. */
    private static final Pattern ADDRESS = Pattern.compile(
            "(?:(?<scheme>amqps?)://)?(?:(?<user>[^:@]*)(?::(?<password>[^@]*))?@)?(?<host>[^/]*)(?:/(?<vhost>.*))?");

    enum ShuffleMode {
        NONE,
        RANDOM,
        INORDER
    }

    record Configured(
            @DefaultValue("localhost") String host,
            @Nullable Integer port,
            @DefaultValue List<String> addresses,
            @DefaultValue("guest") String username,
            @DefaultValue("guest") String password,
            @DefaultValue("/") String virtualHost,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration requestedHeartbeat,
            @Nullable Duration connectionTimeout,
            @Nullable Integer requestedChannelMax,
            @Nullable Duration channelRpcTimeout,
            @Nullable DataSize maxInboundMessageBodySize,
            @DefaultValue("random") ShuffleMode addressShuffleMode,
            @DefaultValue RabbitTls ssl) {}

    private final ApplicationContext context;
    private final Configured configured;
    private List<String> hosts;
    private String user;
    private String password;
    private String virtualHost;
    private boolean tls;
    private @Nullable SslBundle bundle;

    private RabbitSettings(ApplicationContext context) {
        this.context = context;
        configured = Binder.get(context.getEnvironment()).bindOrCreate("spring.rabbitmq", Configured.class);
        hosts = List.of(authority(configured.host(), configured.port()));
        user = configured.username();
        password = configured.password();
        virtualHost = configured.virtualHost();
        tls = configured.ssl().enabled() || StringUtils.hasText(configured.ssl().bundle());
    }

    public static Rabbit.Builder builder(ApplicationContext context) {
        RabbitSettings settings = new RabbitSettings(context);
        settings.readAddresses();
        context.getBeanProvider(ConnectionDetails.class)
                .orderedStream()
                .filter(details -> ClassUtils.getAllInterfacesAsSet(details).stream()
                        .anyMatch(type -> type.getSimpleName().equals("RabbitConnectionDetails")))
                .findFirst()
                .ifPresent(settings::readServiceConnection);
        return settings.toBuilder();
    }

    /** The login, the virtual host and TLS of the first address apply to all addresses. */
    private void readAddresses() {
        List<Matcher> addresses = configured.addresses().stream()
                .map(address -> ADDRESS.matcher(address.strip()))
                .filter(Matcher::matches)
                .toList();
        if (!addresses.isEmpty()) {
            Matcher first = addresses.get(0);
            hosts = addresses.stream().map(address -> address.group("host")).toList();
            user = requireNonNullElse(first.group("user"), user);
            password = requireNonNullElse(first.group("password"), password);
            String path = first.group("vhost");
            virtualHost = path == null ? virtualHost : path.replaceAll("%2[Ff]", "/");
            tls = first.group("scheme") == null ? tls : first.group("scheme").equals("amqps");
        }
    }

    private void readServiceConnection(ConnectionDetails details) {
        hosts = ((List<?>) requireNonNull(call(details, "getAddresses")))
                .stream()
                        .map(address ->
                                authority(String.valueOf(call(address, "host")), (Integer) call(address, "port")))
                        .toList();
        user = requireNonNullElse((String) call(details, "getUsername"), "guest");
        password = requireNonNullElse((String) call(details, "getPassword"), "guest");
        virtualHost = requireNonNullElse((String) call(details, "getVirtualHost"), "/");
        bundle = (SslBundle) call(details, "getSslBundle");
        tls |= bundle != null;
    }

    private Rabbit.Builder toBuilder() {
        refuseWhatCannotApply();
        StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
        Optional.ofNullable(configured.requestedHeartbeat())
                .ifPresent(time -> query.add("heartbeat=" + time.toSeconds()));
        Optional.ofNullable(configured.connectionTimeout())
                .ifPresent(time -> query.add("connection_timeout=" + time.toMillis()));
        Rabbit.Builder builder = Rabbit.builder((tls ? "amqps://" : "amqp://") + String.join(",", hosts) + query)
                .credentials(user, password)
                .virtualHost(virtualHost.isEmpty() ? "/" : virtualHost)
                .hostOrder(
                        switch (configured.addressShuffleMode()) {
                            case NONE -> Rabbit.HostOrder.LISTED;
                            case RANDOM -> Rabbit.HostOrder.RANDOM;
                            case INORDER -> Rabbit.HostOrder.ROUND_ROBIN;
                        });
        builder.customizeConnectionFactory(factory -> {
            Optional.ofNullable(configured.requestedChannelMax()).ifPresent(factory::setRequestedChannelMax);
            Optional.ofNullable(configured.channelRpcTimeout())
                    .ifPresent(time -> factory.setChannelRpcTimeout(Math.toIntExact(time.toMillis())));
        });
        SslBundle given = bundle;
        return tls
                ? RabbitTls.apply(given != null ? () -> given : configured.ssl().read(context), builder)
                : builder;
    }

    private void refuseWhatCannotApply() {
        StringJoiner refused = new StringJoiner(" ");
        if (tls && !configured.ssl().validateServerCertificate()) {
            refused.add("spring.rabbitmq.ssl.validate-server-certificate is false, but the outbox always checks the"
                    + " broker's certificate; trust it with spring.rabbitmq.ssl.bundle.");
        }
        if (tls && !configured.ssl().verifyHostname()) {
            refused.add("spring.rabbitmq.ssl.verify-hostname is false, but the outbox always checks the host name;"
                    + " use one that the certificate lists.");
        }
        // A higher limit is there to let large messages in, which the outbox does.
        DataSize inbound = configured.maxInboundMessageBodySize();
        if (inbound != null && inbound.compareTo(CLIENTS_INBOUND_LIMIT) < 0) {
            refused.add("spring.rabbitmq.max-inbound-message-body-size is below 64MB, but a larger message would end"
                    + " the outbox's connection at each delivery; limit the size by the broker's max_message_size.");
        }
        if (refused.length() > 0) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    refused.toString(),
                    "Remove each such property. To keep it for Spring AMQP alone, declare a Rabbit bean of your own.");
        }
    }

    private static String authority(String host, @Nullable Integer port) {
        boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
        return (bareIpv6 ? "[" + host + "]" : host) + (port == null ? "" : ":" + port);
    }

    private static @Nullable Object call(Object target, String getter) {
        Method method = ClassUtils.getMethod(target.getClass(), getter);
        ReflectionUtils.makeAccessible(method);
        return ReflectionUtils.invokeMethod(method, target);
    }
}
