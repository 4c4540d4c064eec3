package io.rabbitoutbox.example;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import javax.sql.DataSource;

/** The fragments that the manual quotes. They are only compiled. */
abstract class ManualRecipes {
    record Joined(String memberId, String name) {}

    static final Exchange MEMBERS = Exchange.topic("members");
    static final MessageType<Joined> JOINED = MessageType.of(MEMBERS, "member.joined", Codec.json(Joined.class));

    abstract void openAccount(Delivery<Joined> delivery, Connection transaction) throws SQLException;

    abstract void recordPayment(Connection transaction) throws SQLException;

    void enqueue(Outbox outbox, Connection transaction, Joined event) throws SQLException {
        outbox.enqueue(transaction, JOINED.message(event).withOrderingKey(event.memberId()));
    }

    void enqueueEvent(JdbcStore store, Connection transaction) throws SQLException {
        Outbox outbox = Outbox.of(store).withTypes(JOINED.withOrderingKey(Joined::memberId));
        outbox.enqueue(transaction, new Joined("m-17", "Ada"));
    }

    boolean schedule(Outbox outbox, Connection transaction, Connection later, Joined event) throws SQLException {
        String id = outbox.enqueue(transaction, JOINED.message(event).withCancellableDelay(ofDays(3)));
        boolean cancelled = outbox.cancel(later, id);
        return cancelled;
    }

    void subscribe(JdbcStore store, Rabbit rabbit) {
        Subscription accounts = Subscription.builder("accounts", store, rabbit)
                .on(JOINED, this::openAccount)
                .ordered()
                .build();
        accounts.start();
    }

    Subscription.Builder ladder(JdbcStore store, Rabbit rabbit) {
        return Subscription.builder("accounts", store, rabbit)
                .queue(WorkQueue.quorum("accounts").withMaxLength(100_000))
                .on(JOINED, this::openAccount)
                .retryDelays(ofSeconds(5), ofMinutes(1))
                .retryOn(IOException.class, ofMinutes(1), ofMinutes(10), ofMinutes(60))
                .parkOn(IllegalArgumentException.class);
    }

    void retryAfter(HttpResponse<?> response) {
        if (response.statusCode() == 429) {
            long seconds = response.headers().firstValueAsLong("Retry-After").orElse(60);
            throw new RetryLater(ofSeconds(seconds), "The mail service is busy");
        }
    }

    void inboxAlone(JdbcStore store, Connection transaction, String eventId) throws SQLException {
        Inbox webhooks = Inbox.of("webhooks", store); // Keep it, and close it at shutdown.
        webhooks.runOnce(transaction, eventId, () -> recordPayment(transaction));
    }

    MessageType<Joined> cloudEvent() {
        MessageType<Joined> joined = JOINED.asCloudEvent("/members");
        return joined;
    }

    void idFromHeader(Subscription.Builder readings) {
        readings.idFrom(message -> (String) message.headers().get("reading-id"));
    }

    record Receipt(String id) {}

    abstract Receipt charge(Connection transaction) throws SQLException;

    Receipt idempotent(Inbox payments, Connection transaction, String user, String key, byte[] body)
            throws SQLException {
        Codec<Receipt> receipts = Codec.json(Receipt.class); // Keep it.
        return payments.runOnce(transaction, user, key, body, receipts, () -> charge(transaction));
    }

    void intercepted(DataSource pool, Interceptor tenants) {
        JdbcStore.builder(pool).passHeaders("tenant").interceptor(tenants).build();
    }

    void replay(JdbcStore store) {
        ParkedFilter failed = ParkedFilter.all().withSubscription("accounts").withCause(ParkCause.EXHAUSTED);
        Parking.of(store).replay(failed);
    }

    void lookUpMendAndResend(JdbcStore store) {
        Trace trace = Lookup.of(store).trace("order-7");

        Correction rightExchange = Correction.none().withExchange("orders");
        Parking.of(store).replay(ParkedFilter.all().withExchange("ordres"), rightExchange);

        SentFilter lastWeek = SentFilter.all().since(Instant.now().minus(Duration.ofDays(7)));
        SentMessages.of(store).resendTo("reporting", lastWeek.withTypes("order.placed", "order.paid"));

        Actor alice = Actor.named("alice").because("INC-42: test order");
        Parking.of(store).by(alice).discard(ParkedFilter.ids(17));
        List<LoggedAction> latest = ActionLog.of(store).list(50);
        System.out.println(trace.events() + " " + latest);
    }
}
