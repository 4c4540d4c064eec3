package io.rabbitoutbox.example;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;

/** The service that docs/getting-started.md builds. It needs the two tables from that page. */
final class FirstService {
    record Joined(String memberId, String name) {}

    static final Exchange MEMBERS = Exchange.topic("guide-members");
    static final MessageType<Joined> JOINED = MessageType.of(MEMBERS, "member.joined", Codec.json(Joined.class));

    private FirstService() {}

    /** Starts the service and adds one member. Returns what stops it again. */
    static Runnable start(DataSource dataSource, String amqpUri) throws SQLException {
        JdbcStore store = JdbcStore.of(dataSource).migrate();
        Rabbit rabbit = Rabbit.of(amqpUri);

        Subscription accounts = Subscription.builder("guide-accounts", store, rabbit)
                .on(JOINED, FirstService::openAccount)
                .build();
        accounts.start().awaitReady(Duration.ofSeconds(30));

        Relay relay = Relay.builder(store, rabbit).declare(MEMBERS).build().start();

        try (Connection transaction = dataSource.getConnection();
                PreparedStatement insert = transaction.prepareStatement("INSERT INTO member VALUES ('m-17', 'Ada')")) {
            transaction.setAutoCommit(false);
            insert.executeUpdate();
            Outbox.of(store).enqueue(transaction, JOINED.message(new Joined("m-17", "Ada")));
            transaction.commit();
        }

        return () -> {
            accounts.close();
            relay.close();
            rabbit.close();
        };
    }

    static void openAccount(Delivery<Joined> delivery, Connection transaction) throws SQLException {
        try (PreparedStatement insert = transaction.prepareStatement("INSERT INTO account VALUES (?, 0)")) {
            insert.setString(1, delivery.payload().memberId());
            insert.executeUpdate();
        }
    }
}
