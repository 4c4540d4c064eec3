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
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** Adds a member, and sends a message through RabbitMQ to a handler that opens the member's account. */
public final class QuickStart {
    private QuickStart() {}

    /** Returns what stops the threads again. */
    public static Runnable start(DataSource dataSource, String amqpUri) throws SQLException {
        createTables(dataSource);

        Exchange exchange = Exchange.topic("quick-start");
        MessageType<String> joined = MessageType.of(exchange, "member.joined", Codec.text());
        JdbcStore store = JdbcStore.of(dataSource).migrate();
        Rabbit rabbit = Rabbit.of(amqpUri);

        // 1. Subscribe. What the handler writes on its transaction takes effect once.
        Subscription accounts = Subscription.builder("quick-start-accounts", store, rabbit)
                .on(joined, (delivery, transaction) -> insert(transaction, "account", delivery.payload()))
                .ordered()
                .build();
        accounts.start().awaitReady(ofSeconds(30));

        // 2. Start the relay, which publishes what has been committed.
        Relay relay = Relay.builder(store, rabbit).declare(exchange).build().start();

        // 3. Enqueue, in the transaction that has your own write.
        try (Connection transaction = dataSource.getConnection()) {
            transaction.setAutoCommit(false);
            insert(transaction, "member", "Ada");
            Outbox.of(store).enqueue(transaction, joined.message("Ada").withOrderingKey("Ada"));
            transaction.commit();
        }

        return () -> {
            accounts.close();
            relay.close();
            rabbit.close();
        };
    }

    private static void createTables(DataSource dataSource) throws SQLException {
        try (Connection connection = dataSource.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(true);
            statement.execute("CREATE TABLE IF NOT EXISTS member (name varchar(100))");
            statement.execute("CREATE TABLE IF NOT EXISTS account (name varchar(100))");
        }
    }

    private static void insert(Connection transaction, String table, String name) throws SQLException {
        try (PreparedStatement insert = transaction.prepareStatement("INSERT INTO " + table + " VALUES (?)")) {
            insert.setString(1, name);
            insert.executeUpdate();
        }
    }
}
