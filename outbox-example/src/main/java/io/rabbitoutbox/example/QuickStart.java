package io.rabbitoutbox.example;

import static java.time.Duration.ofSeconds;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Sends one message from a transaction, through RabbitMQ, to a handler that prints it. */
public final class QuickStart {
    private QuickStart() {}

    /** Returns what stops the threads again. */
    public static Runnable start(DataSource dataSource, String amqpUri) throws SQLException {
        Exchange exchange = Exchange.topic("quick-start");
        MessageType<String> greeting = MessageType.of(exchange, "greeting", Codec.text());
        JdbcStore store = JdbcStore.of(dataSource).migrate();
        Rabbit rabbit = Rabbit.of(amqpUri);

        // 1. Subscribe. What the handler writes on its transaction takes effect once.
        Subscription greeter = Subscription.builder("quick-start-greeter", store, rabbit)
                .on(greeting, (delivery, transaction) -> System.out.println(delivery.payload()))
                .build();
        greeter.start().awaitReady(ofSeconds(30));

        // 2. Relay.
        Relay relay = Relay.builder(store, rabbit).declare(exchange).build().start();

        // 3. Enqueue, in the transaction that has your own writes.
        try (Connection connection = dataSource.getConnection()) {
            connection.setAutoCommit(false);
            Outbox.of(store).enqueue(connection, greeting.message("Hello"));
            connection.commit();
        }

        return () -> {
            greeter.close();
            relay.close();
            rabbit.close();
        };
    }
}
