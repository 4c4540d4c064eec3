package io.rabbitoutbox.benchmarks;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.topology.Exchange;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jdbi.v3.core.Jdbi;
import org.jspecify.annotations.Nullable;

/** Rabbit Outbox with its default settings. The setting {@code api} chooses how to enqueue. */
final class OurProducer implements Producer {
    private final Rig rig;
    private final Outbox outbox;
    private final JdbiOutbox jdbiOutbox;
    private final Jdbi jdbi;

    /** It is null unless the writers are idempotent requests, since it runs a purge. */
    private final @Nullable Inbox requests;

    private final Rabbit rabbit;
    private final Relay relay;

    OurProducer(Rig rig) {
        this.rig = rig;
        JdbcStore store = Stores.of(rig);
        outbox = Outbox.of(store);
        jdbiOutbox = JdbiOutbox.of(store);
        jdbi = Jdbi.create(rig.pool);
        requests = rig.settings.text("api", "jdbc").equals("requests") ? Inbox.of("requests", store) : null;
        rabbit = Rabbit.of(rig.amqpUri());
        Relay.Builder builder = Relay.builder(store, rabbit);
        if (rig.settings.is("relaxedOrder")) {
            builder.declare(Exchange.existing(Rig.EXCHANGE).withRelaxedOrder());
        }
        relay = builder.build();
    }

    @Override
    public void write(Event event) throws Exception {
        Inbox inbox = requests;
        if (rig.usesJdbi()) {
            jdbi.useTransaction(handle -> {
                handle.execute(Rig.INSERT_ORDER, (long) event.n());
                jdbiOutbox.enqueue(handle, message(rig, event));
            });
        } else if (inbox != null) {
            rig.inTransaction(transaction ->
                    inbox.runOnce(transaction, "client", Event.newId(), event.payload(), Codec.text(), () -> {
                        Rig.insertOrder(transaction, event.n());
                        return outbox.enqueue(transaction, message(rig, event));
                    }));
        } else {
            rig.inTransaction(transaction -> {
                Rig.insertOrder(transaction, event.n());
                outbox.enqueue(transaction, message(rig, event));
            });
        }
    }

    @Override
    public void store(List<Event> events) throws Exception {
        rig.inTransaction(transaction -> outbox.enqueue(
                transaction, events.stream().map(event -> message(rig, event)).toList()));
    }

    static Message message(Rig rig, Event event) {
        Message message = Message.to(Rig.EXCHANGE, rig.queues.routingKey(event.n()), event.payload())
                .withContentType("application/json")
                .withOrderingKey(event.key());
        int delay = rig.settings.number("delayMillis", 0);
        return delay == 0 ? message : message.withDelay(Duration.ofMillis(delay));
    }

    @Override
    public void startRelay() {
        relay.start();
    }

    @Override
    public boolean isSettled() throws SQLException {
        return rig.isOutboxEmpty();
    }

    @Override
    public void close() {
        if (requests != null) {
            requests.close();
        }
        relay.close();
        rabbit.close();
    }
}
