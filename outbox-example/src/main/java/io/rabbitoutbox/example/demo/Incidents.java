package io.rabbitoutbox.example.demo;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Trouble beside the shop, staged so that each page of the dashboard has something to show. */
final class Incidents implements AutoCloseable {
    static final List<String> SUBSCRIPTIONS = List.of("shipping", "mailer", "loyalty");
    static final Duration LONG_WAIT = ofMinutes(10);

    /** The carrier answers about a parcel with this HTTP status, or for 0 not at all. */
    public record Parcel(String id, String customer, int carrierStatus) {}

    private final Shop shop;
    private final Rabbit rabbit;
    private final String run;
    private final MessageType<Parcel> packed;
    private final MessageType<String> mail;
    private final List<Subscription> subscriptions = new ArrayList<>();
    private final Relay standby;

    Incidents(Shop shop, String amqpUri, String run) {
        this.shop = shop;
        this.run = run;
        rabbit = Rabbit.of(amqpUri);
        packed = MessageType.of(shop.events.exchange(), "parcel.packed", Codec.json(Parcel.class))
                .withId(parcel -> "packed-" + parcel.id());
        mail = text("mail.wanted");
        standby = Relay.builder(shop.stockSite.store(), rabbit).build();
    }

    void stage() {
        standby.start();
        // An earlier version took another type, whose binding it leaves behind.
        start(builder("shipping").ordered().on(text("parcel.weighed"), (delivery, transaction) -> {}))
                .close();
        start(builder("shipping")
                .ordered()
                .parkOn(IOException.class)
                .on(packed, (delivery, transaction) -> book(delivery.payload())));
        start(builder("mailer").circuitBreaker().on(mail, (delivery, transaction) -> {
            throw new IOException("The mail server refused the connection");
        }));
        start(builder("loyalty").on(shop.events.cancelled(), (delivery, transaction) -> {}));
        Control.of(shop.stockSite.store())
                .by(Actor.named("Ada").because("The points tables are being migrated"))
                .pause(run + "loyalty");

        int[] statuses = {200, 404, 200, 503, 0, 200, 503};
        for (int n = 1; n <= 90; n++) {
            Parcel parcel = new Parcel("parcel-" + n, "customer-" + n % 40, statuses[n % statuses.length]);
            shop.send(packed.message(parcel)
                    .withOrderingKey(parcel.customer())
                    .withHeader("tracking", Long.MAX_VALUE - n));
        }
        for (int n = 1; n <= 30; n++) {
            shop.send(mail.message("Your parcel is on its way").withId("mail-" + n));
            shop.stockSite.send(
                    mail.message("How was it?").withId("survey-" + n).withDelay(ofDays(n)));
        }
        shop.stockSite.send(MessageType.of(Exchange.existing(run + "order-evnets"), "order.rated", Codec.text())
                .message("5"));
    }

    @Override
    public void close() {
        subscriptions.forEach(Subscription::close);
        standby.close();
        rabbit.close();
    }

    private static void book(Parcel parcel) throws IOException {
        if (parcel.carrierStatus == 0) {
            throw new IllegalStateException("The carrier did not answer in time");
        } else if (parcel.carrierStatus != 200) {
            throw new IOException("POST /labels/" + parcel.id + " answered with status " + parcel.carrierStatus);
        }
    }

    private MessageType<String> text(String name) {
        return MessageType.of(shop.events.exchange(), name, Codec.text());
    }

    private Subscription.Builder builder(String name) {
        return Subscription.builder(run + name, shop.stockSite.store(), rabbit).retryDelays(LONG_WAIT);
    }

    private Subscription start(Subscription.Builder builder) {
        Subscription subscription = builder.build();
        subscriptions.add(subscription);
        subscription.start().awaitReady(Shop.START_LIMIT);
        return subscription;
    }
}
