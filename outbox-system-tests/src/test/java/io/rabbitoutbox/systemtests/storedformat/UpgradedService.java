package io.rabbitoutbox.systemtests.storedformat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;

/** One instance of a service that writes, relays and handles. It uses only the API of 0.1.0, so it runs on either version. */
final class UpgradedService {
    /** Long enough for messages to wait through the whole upgrade. */
    static final Duration LONG_WAIT = ofSeconds(20);

    private final String run = System.getenv("RUN");
    private final String name = System.getenv("NAME");
    private final Exchange events = Exchange.topic(run).withDelays(LONG_WAIT);
    private final Exchange unbound = Exchange.topic(run + ".unbound").withUnroutable(Unroutable.RETRY);
    private final Rabbit rabbit = Rabbit.of(System.getenv("BROKER"));
    private final HikariDataSource pool = new HikariDataSource();
    private final JdbcStore store;
    private int written;

    private UpgradedService() {
        pool.setJdbcUrl(System.getenv("URL"));
        pool.setUsername(System.getenv("USER"));
        pool.setPassword(System.getenv("PASSWORD"));
        store = JdbcStore.of(pool).migrate();
    }

    public static void main(String[] args) throws Exception {
        System.out.println(
                "Running " + Outbox.class.getProtectionDomain().getCodeSource().getLocation());
        new UpgradedService().run();
    }

    private void run() throws Exception {
        start(subscription("ordered").ordered());
        start(subscription("unordered"));
        Subscription idle = start(subscription("idle"));
        if (name.startsWith("old")) {
            idle.close();
        }
        Relay.builder(store, rabbit)
                .declare(events, unbound)
                .retryDelays(Collections.nCopies(500, ofMillis(500)).toArray(Duration[]::new))
                .build()
                .start();
        write(message(events, "event", "plain").withDelay(LONG_WAIT));
        write(message(events, "event", "plain").withDelay(LONG_WAIT.plusMillis(1)));
        write(message(events, "captured", "plain"));
        for (String first : new String[] {"broken", "fails twice", "unroutable"}) {
            write(message(first.equals("unroutable") ? unbound : events, "event", first)
                    .withOrderingKey(name + first));
            write(message(events, "event", "plain").withOrderingKey(name + first));
        }
        while (!has("writing stopped")) {
            String nature = written % 30 == 0 ? "fails once" : "plain";
            write(message(events, "event", nature).withOrderingKey(name + written % 7));
            Thread.sleep(50);
        }
        System.out.println("Stopped writing");
    }

    private Subscription.Builder subscription(String kind) {
        String queue = run + "." + kind;
        return Subscription.builder(queue, store, rabbit)
                .queue(WorkQueue.quorum(queue).boundTo(events, "event"))
                .retryDelays(ofMillis(100), LONG_WAIT)
                .onAny(Codec.text(), (delivery, transaction) -> handle(kind, delivery, transaction));
    }

    private static Subscription start(Subscription.Builder subscription) {
        return subscription.build().start().awaitReady(ofSeconds(60));
    }

    private static Message message(Exchange exchange, String routingKey, String nature) {
        return Message.to(exchange, routingKey, nature.getBytes(UTF_8));
    }

    private void write(Message message) throws SQLException {
        String id = name + "-" + written++;
        try (Connection transaction = pool.getConnection()) {
            transaction.setAutoCommit(false);
            note(transaction, "written", id, message.orderingKey());
            Outbox.of(store).enqueue(transaction, message.withId(id));
            transaction.commit();
        }
    }

    private void handle(String kind, Delivery<String> delivery, Connection transaction) throws Exception {
        note(transaction, kind, delivery.id(), delivery.message().orderingKey());
        String nature = kind.equals("idle") ? "plain" : delivery.payload();
        if (nature.equals("broken") && name.startsWith("old")) {
            throw new PermanentFailure("Only the new version can handle it");
        } else if (delivery.attempt() <= (nature.equals("fails twice") ? 2 : nature.equals("fails once") ? 1 : 0)) {
            throw new IOException("It fails by its nature");
        }
    }

    private boolean has(String kind) throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement query = connection.prepareStatement("SELECT 1 FROM journal WHERE kind = ?")) {
            query.setString(1, kind);
            return query.executeQuery().next();
        }
    }

    private static void note(Connection transaction, String kind, String id, String key) throws SQLException {
        try (PreparedStatement insert =
                transaction.prepareStatement("INSERT INTO journal (kind, id, ordering_key) VALUES (?, ?, ?)")) {
            insert.setString(1, kind);
            insert.setString(2, id);
            insert.setString(3, key);
            insert.executeUpdate();
        }
    }
}
