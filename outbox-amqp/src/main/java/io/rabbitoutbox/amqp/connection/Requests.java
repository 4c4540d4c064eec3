package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.Channel;
import java.io.IOException;

/** Requests to the broker on a new channel. */
public interface Requests<T> {
    T run(BrokerConnection connection, Channel channel) throws IOException;
}
