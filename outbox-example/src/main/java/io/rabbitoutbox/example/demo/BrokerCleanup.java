package io.rabbitoutbox.example.demo;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;

/** Deletes one run's exchanges and queues. The library never deletes any, so this uses the broker's own client. */
final class BrokerCleanup implements AutoCloseable {
    private final ConnectionFactory factory = new ConnectionFactory();
    private final List<String> exchanges = new ArrayList<>();
    private final List<String> queues = new ArrayList<>();

    /** Fails at once if the broker does not answer, where the services would wait for it. */
    BrokerCleanup(String uri, String run) {
        try {
            configure(uri);
            factory.newConnection().close();
        } catch (URISyntaxException | IllegalArgumentException e) {
            // Their messages quote the password.
            throw new DemoFailure("OUTBOX_AMQP_URI must look like amqp://user:password@host:5672/vhost");
        } catch (IOException | TimeoutException | GeneralSecurityException e) {
            throw new DemoFailure(
                    "Cannot connect to RabbitMQ at " + factory.getHost() + ":" + factory.getPort(),
                    requireNonNullElse(e.getCause(), e));
        }
        capturing(run + "order-events");
        capturing(run + "order-timers", Shop.TIME_TO_PAY);
        capturing(run + "stock-timers", Shop.CHECK_AFTER);
        exchanges.add(run + Latecomer.EXCHANGE);
        Stream.of("orders", "stock", Latecomer.NAME).forEach(name -> subscription(run + name));
        for (String name : Incidents.SUBSCRIPTIONS) {
            subscription(run + name);
            queues.add(run + name + ".retry." + Incidents.LONG_WAIT.toMinutes() + "m");
        }
    }

    @Override
    public void close() throws IOException, TimeoutException {
        try (Connection connection = factory.newConnection();
                Channel channel = connection.createChannel()) {
            for (String queue : queues) {
                channel.queueDelete(queue);
            }
            for (String exchange : exchanges) {
                channel.exchangeDelete(exchange);
            }
        }
    }

    private void configure(String text) throws URISyntaxException, GeneralSecurityException {
        URI uri = new URI(text);
        if (uri.getHost() == null) {
            throw new URISyntaxException(text, "no single host");
        }
        if ("amqps".equalsIgnoreCase(uri.getScheme())) {
            factory.useSslProtocol(SSLContext.getDefault());
            factory.enableHostnameVerification();
        }
        factory.setUri(uri);
        if (factory.getVirtualHost().isEmpty()) {
            factory.setVirtualHost("/");
        }
    }

    private void capturing(String exchange, Duration... delays) {
        for (Duration delay : delays) {
            fanout(exchange + ".delay." + delay.toSeconds() + "s");
        }
        exchanges.add(exchange);
        fanout(exchange + ".capture");
        queues.add(exchange + ".capture.dead");
    }

    private void fanout(String name) {
        exchanges.add(name);
        queues.add(name);
    }

    private void subscription(String name) {
        Shop.ladder().forEach(delay -> queues.add(name + ".retry." + delay.toMillis() + "ms"));
        queues.addAll(List.of(name, name + ".due", name + ".dead"));
    }
}
