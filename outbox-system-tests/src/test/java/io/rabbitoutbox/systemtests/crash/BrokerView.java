package io.rabbitoutbox.systemtests.crash;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import io.rabbitoutbox.servers.RabbitCluster;
import java.io.IOException;

/** Looks at the broker and deletes from it, past the library and the proxies. All nodes must be running. */
final class BrokerView implements AutoCloseable {
    private final Connection connection;
    private final Channel channel;

    BrokerView(RabbitCluster cluster) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri(cluster.nodes().get(0).uri());
        factory.setAutomaticRecoveryEnabled(false);
        factory.setChannelRpcTimeout(60_000);
        connection = factory.newConnection();
        channel = connection.createChannel();
    }

    String version() {
        return connection.getServerProperties().get("version").toString();
    }

    /** The messages that no consumer has been given. */
    long ready(String queue) throws IOException {
        return look(queue).getMessageCount();
    }

    int consumers(String queue) throws IOException {
        return look(queue).getConsumerCount();
    }

    void deleteExchange(String exchange) throws IOException {
        channel.exchangeDeclarePassive(exchange);
        channel.exchangeDelete(exchange);
    }

    void deleteQueue(String queue) throws IOException {
        look(queue);
        channel.queueDelete(queue);
    }

    @Override
    public void close() {
        connection.abort(5000);
    }

    /** Throws if the queue is missing, which deleting alone would not. */
    private AMQP.Queue.DeclareOk look(String queue) throws IOException {
        return channel.queueDeclarePassive(queue);
    }
}
