package io.rabbitoutbox.benchmarks;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The quorum queues of one run, as the harness sees them through the plain client. Each name is its routing key. */
final class Queues implements AutoCloseable {
    private final List<String> names;
    private final AutoCloseable connection;
    private final Channel channel;

    Queues(String uri, int count) throws Exception {
        names = IntStream.range(0, count).mapToObj(i -> "bench.events." + i).toList();
        channel = open(uri);
        connection = channel.getConnection();
        channel.exchangeDeclare(Rig.EXCHANGE, "direct", true);
        for (String name : names) {
            declare(name);
        }
    }

    /** A channel on a new connection. */
    static Channel open(String uri) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri(uri);
        return factory.newConnection().createChannel();
    }

    void declare(String name) throws IOException {
        channel.queueDelete(name);
        channel.queueDeclare(name, true, false, false, Map.of("x-queue-type", "quorum"));
        channel.queueBind(name, Rig.EXCHANGE, name);
    }

    /** A key's messages share a queue, as long as the number of queues divides that of the keys. */
    String routingKey(int n) {
        return names.get(n % names.size());
    }

    long depth() throws IOException {
        long depth = 0;
        for (String name : names) {
            depth += channel.messageCount(name);
        }
        return depth;
    }

    void purge() throws IOException {
        for (String name : names) {
            channel.queuePurge(name);
        }
    }

    /** Gives the number of each message to the sink, in each queue's order, until this is closed. */
    void receive(int prefetch, IntConsumer sink) throws IOException {
        for (String name : names) {
            Channel consumer = channel.getConnection().createChannel();
            consumer.basicQos(prefetch);
            consumer.basicConsume(
                    name,
                    false,
                    (tag, delivery) -> {
                        sink.accept(Event.numberIn(delivery.getBody()));
                        long number = delivery.getEnvelope().getDeliveryTag();
                        if (number % Math.max(1, prefetch / 4) == 0) {
                            consumer.basicAck(number, true);
                        }
                    },
                    tag -> {});
        }
    }

    void delete(String name) throws IOException {
        channel.queueDelete(name);
    }

    void delete() throws IOException {
        for (String name : names) {
            delete(name);
        }
    }

    @Override
    public void close() throws Exception {
        connection.close();
    }
}
