package io.rabbitoutbox.example.demo;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.example.contract.OrderEvents;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.sql.Connection;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;

/** A subscriber that is deployed only after its messages were sent. It notes each in the stock service's database. */
final class Latecomer implements AutoCloseable {
    static final String NAME = "latecomer";
    static final String EXCHANGE = "invoices";

    /** Its exchange has no alternate exchange, so the broker returns what it cannot route. */
    final MessageType<String> returned;

    /** Its exchange captures what it cannot route. */
    final MessageType<String> captured;

    private final Shop.Site site;
    private final Subscription subscription;

    Latecomer(Shop.Site site, Rabbit rabbit, OrderEvents events, String run) {
        this.site = site;
        Exchange invoices = Exchange.direct(run + EXCHANGE).withUnroutable(Unroutable.RETRY);
        returned = MessageType.of(invoices, "invoice.due", Codec.text());
        captured = MessageType.of(events.exchange(), "order.reviewed", Codec.text());
        site.jdbi().useHandle(handle -> handle.execute("CREATE TABLE notes (type VARCHAR(64) NOT NULL)"));
        subscription = Shop.impatient(Subscription.builder(run + NAME, site.store(), rabbit)
                .on(returned, Latecomer::note)
                .on(captured, Latecomer::note));
    }

    void start() {
        subscription.start().awaitReady(Shop.START_LIMIT);
    }

    long timesHandled(MessageType<String> type) {
        return site.count("SELECT COUNT(*) FROM notes WHERE type = ?", type.name());
    }

    @Override
    public void close() {
        subscription.close();
    }

    private static void note(Delivery<String> delivery, Connection transaction) {
        try (Handle handle = Jdbi.open(transaction)) {
            handle.execute("INSERT INTO notes VALUES (?)", delivery.message().routingKey());
        }
    }
}
