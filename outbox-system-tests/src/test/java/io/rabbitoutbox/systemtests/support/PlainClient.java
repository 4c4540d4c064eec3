package io.rabbitoutbox.systemtests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Envelope;
import io.rabbitoutbox.servers.Servers;
import java.io.IOException;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;

/** Another program on the broker, which knows nothing of the library. */
public final class PlainClient implements AutoCloseable {
    /** A message as the client got it. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared as a whole.
    public record Got(Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
        public String text() {
            return new String(body, UTF_8);
        }
    }

    private final Connection connection;
    public final Channel channel;

    public PlainClient() {
        this(Servers.rabbit().uri());
    }

    public PlainClient(String uri) {
        try {
            ConnectionFactory factory = new ConnectionFactory();
            factory.setUri(uri);
            factory.setAutomaticRecoveryEnabled(false);
            connection = factory.newConnection();
            channel = connection.createChannel();
            channel.confirmSelect();
        } catch (IOException | TimeoutException | URISyntaxException | GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Declares a classic queue with a new name, which messages to the default exchange reach by that name. */
    public String queue() throws IOException {
        return queue(Service.unique("plain"), Map.of());
    }

    public String queue(String name, Map<String, Object> arguments) throws IOException {
        return channel.queueDeclare(name, true, false, false, arguments).getQueue();
    }

    public String queueBoundTo(String exchange, String key) throws IOException {
        String queue = queue();
        channel.queueBind(queue, exchange, key);
        return queue;
    }

    /** Consumes a queue into a list that keeps growing. */
    public List<Got> listen(String queue) throws IOException {
        List<Got> got = Collections.synchronizedList(new ArrayList<>());
        connection
                .createChannel()
                .basicConsume(
                        queue,
                        true,
                        (tag, delivery) ->
                                got.add(new Got(delivery.getEnvelope(), delivery.getProperties(), delivery.getBody())),
                        tag -> {});
        return got;
    }

    public static List<String> texts(List<Got> got) {
        return List.copyOf(got).stream().map(Got::text).toList();
    }

    /** Publishes and waits for the confirm. */
    public void publish(String exchange, String key, AMQP.BasicProperties.Builder properties, String body)
            throws Exception {
        channel.basicPublish(exchange, key, properties.build(), body.getBytes(UTF_8));
        channel.waitForConfirmsOrDie(Service.TIMEOUT.toMillis());
    }

    /** Leaves messages with these ids in an empty classic queue, as a consumer that died would. */
    public void leaveAsRedelivered(String queue, List<String> ids) throws Exception {
        long last = 0;
        for (String id : ids) {
            publish("", queue, withId(id), "");
            last = channel.basicGet(queue, false).getEnvelope().getDeliveryTag();
        }
        channel.basicNack(last, true, true);
        Service.eventually().until(() -> depth(queue) == ids.size());
    }

    public static AMQP.BasicProperties.Builder withId(String id) {
        return new AMQP.BasicProperties.Builder().messageId(id);
    }

    public long depth(String queue) throws IOException {
        return channel.messageCount(queue);
    }

    @Override
    public void close() {
        connection.abort(2000);
    }
}
