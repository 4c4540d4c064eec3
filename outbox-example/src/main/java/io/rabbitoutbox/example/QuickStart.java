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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;

/** Sends one message from a transaction, through RabbitMQ, to a handler. */
public final class QuickStart {
    private QuickStart() {}

    // snippet: quick-start-type
    record Greeting(String text) {}

    static final Exchange GREETINGS = Exchange.topic("quick-start");
    static final MessageType<Greeting> GREETED = MessageType.of(GREETINGS, "greeted", Codec.json(Greeting.class));
    // end snippet

    /** Returns the text that the handler received. */
    public static String run(DataSource dataSource, String amqpUri) throws Exception {
        // snippet: quick-start
        JdbcStore store = JdbcStore.of(dataSource).migrate();
        CompletableFuture<String> handled = new CompletableFuture<>();
        try (Rabbit rabbit = Rabbit.of(amqpUri);
                Relay relay = Relay.builder(store, rabbit).declare(GREETINGS).build();
                Subscription greeter = Subscription.builder("quick-start-greeter", store, rabbit)
                        .on(
                                GREETED,
                                (delivery, transaction) ->
                                        handled.complete(delivery.payload().text()))
                        .build();
                Connection connection = dataSource.getConnection()) {
            greeter.start().awaitReady(ofSeconds(30));
            relay.start();

            connection.setAutoCommit(false); // Your own writes go in the same transaction.
            Outbox.of(store).enqueue(connection, GREETED.message(new Greeting("Hello")));
            connection.commit();

            return handled.get(30, TimeUnit.SECONDS);
        }
        // end snippet
    }
}
