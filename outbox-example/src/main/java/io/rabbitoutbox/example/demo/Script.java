package io.rabbitoutbox.example.demo;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.rabbitoutbox.example.contract.Order;
import io.rabbitoutbox.example.stock.Reservation;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What happens in the demo. Each event is reported only once the databases or the library's counters show it. */
final class Script {
    /** How many of the orders have a part in a staged fault. */
    static final int STAGED_ORDERS = 2;

    /** An order that was announced, but that the order service does not have. */
    static final Order ABSENT = new Order("absent", "product-1", 1);

    private static final Order ROLLED_BACK = new Order("rolled-back", "product-1", 1);
    private static final Order DUPLICATED = new Order("duplicated", "product-2", 2);
    private static final Order RETRIED = new Order("retried", "product-3", 3);
    private static final Order POISON = new Order("poison", "no-such-product", 1);
    private static final int ORDERS_WITHOUT_RELAY = 50;
    private static final Duration STALL_LIMIT = ofSeconds(60);
    private static final Duration PROGRESS_PAUSE = ofSeconds(2);
    private static final Duration POLL = ofMillis(50);

    private final Shop shop;
    private final Console console;
    private int placed;
    private long nextProgress;

    Script(Shop shop, Console console) {
        this.shop = shop;
        this.console = console;
    }

    void play(int orders) {
        shop.start();
        // These two wait for the stock service's check, so they start first and are looked at last.
        shop.lookup.fail(RETRIED.id(), 2);
        place(RETRIED, false);
        shop.send(shop.events.placed().message(ABSENT));

        rollBack();
        duplicate();
        poison();
        unroutable();
        checks();

        nextProgress = System.nanoTime() + PROGRESS_PAUSE.toNanos();
        int withoutRelay = Math.min(ORDERS_WITHOUT_RELAY, orders - placed);
        placeUpTo(placed + (orders - placed - withoutRelay) / 2);
        restartRelay(withoutRelay);
        placeUpTo(orders);
        until("every order to be settled", () -> {
            showProgressWhenDue();
            return settled() > orders
                    && shop.ordersSite.backlog().pending()
                                    + shop.stockSite.backlog().pending()
                            == 0;
        });
    }

    /** Gives the dashboard something to show until Ctrl-C: waves of orders, and now and then one that is parked. */
    void playOn() {
        while (!console.isStopped()) {
            place(numbered(placed + 1), placed % 3 != 0);
            if (placed % 250 == 0) {
                shop.send(shop.events.placed().message(new Order("unknown-" + placed, POISON.product(), 1)));
            }
            LockSupport.parkNanos((long) (POLL.toNanos() * (1.2 + Math.sin(placed / 50.0))));
        }
    }

    private void rollBack() {
        shop.ordersSite.jdbi().useHandle(transaction -> {
            // The service's own transaction joins this one, because it is on the same thread.
            transaction.begin();
            shop.orders.place(ROLLED_BACK);
            expect("the open transaction to hold its message", isInOutbox(ROLLED_BACK));
            transaction.rollback();
        });
        expect("the rollback to take the message too", !isInOutbox(ROLLED_BACK));
        report("Rolled-back order", "its messages went with it");
    }

    private void duplicate() {
        place(DUPLICATED, true);
        until("the order to be reserved", () -> reservation(DUPLICATED) != null);
        long before = shop.counted("duplicate");
        shop.send(shop.events.placed().message(DUPLICATED));
        until("the inbox to drop the duplicate", () -> shop.counted("duplicate") > before);
        report("Duplicate delivery", "dropped by the inbox");
    }

    private void poison() {
        Parking parking = Parking.of(shop.stockSite.store());
        ParkedFilter exhausted =
                ParkedFilter.all().withCause(ParkCause.EXHAUSTED).withMessageId(announcementOf(POISON));
        shop.send(shop.events.placed().message(POISON));
        until("the poison message to be parked", () -> parking.count(exhausted) == 1);
        report(
                "Poison message",
                "parked after " + parking.list(exhausted, 1).get(0).attempts() + " attempts");
    }

    private void unroutable() {
        Latecomer latecomer = shop.latecomer;
        Parking parking = Parking.of(shop.ordersSite.store());
        ParkedFilter captured = ParkedFilter.all().withCause(ParkCause.CAPTURED);
        shop.send(latecomer.returned.message("Please invoice"));
        shop.send(latecomer.captured.message("Five stars"));
        until("the broker to return a message", () -> shop.counted("returned") > 0);
        until("a captured message to be parked", () -> parking.count(captured) == 1);

        latecomer.start();
        until("the returned message to be handled", () -> latecomer.timesHandled(latecomer.returned) == 1);
        report("Returned message", "sent again, and handled once its queue was bound");
        expect("one message to be replayed", parking.replay(captured).count() == 1);
        until("the replayed message to be handled", () -> latecomer.timesHandled(latecomer.captured) == 1);
        report("Captured message", "parked from the alternate exchange, replayed and handled");
    }

    private void checks() {
        until("the failing handler to succeed", () -> shop.lookup.hasRecovered(RETRIED.id()));
        long poisonRetries = Shop.ladder().count();
        until("two retries to be counted", () -> shop.counted("retried") >= poisonRetries + 2);
        report("Handler fails twice", "retried through the ladder; the third attempt worked");
        until("the absent order's stock to be released", () -> reservation(ABSENT) == Reservation.RELEASED_BY_CHECK);
        report("Absent order", "its stock was released by the delayed check");
    }

    private void restartRelay(int orders) {
        shop.stopOrdersRelay();
        placeUpTo(placed + orders);
        long waiting = shop.ordersSite.backlog().pending();
        expect("the outbox to fill while no relay runs", waiting >= 2L * orders);
        shop.startNewOrdersRelay();
        Order last = numbered(placed);
        until("the new relay to publish", () -> reservation(last) != null);
        report(
                "Relay restart",
                String.format(Locale.ROOT, "%,d messages waited in the outbox for the new relay", waiting));
    }

    /** Every third customer never pays. */
    private void placeUpTo(int total) {
        while (placed < total) {
            console.throwIfStopped();
            place(numbered(placed + 1), placed % 3 != 0);
            showProgressWhenDue();
        }
    }

    private void place(Order order, boolean pay) {
        shop.orders.place(order);
        placed++;
        if (pay) {
            shop.orders.pay(order.id());
        }
    }

    private void showProgressWhenDue() {
        if (System.nanoTime() - nextProgress >= 0) {
            // The absent order has a reservation too.
            console.say("       %,d placed, %,d settled", placed, settled() - 1);
            nextProgress = System.nanoTime() + PROGRESS_PAUSE.toNanos();
        }
    }

    private long settled() {
        return shop.stockSite.count("SELECT COUNT(*) FROM reservations WHERE state <> 'HELD'");
    }

    private boolean isInOutbox(Order order) {
        return shop.ordersSite.count("SELECT COUNT(*) FROM outbox_message WHERE message_id = ?", announcementOf(order))
                > 0;
    }

    private @Nullable Reservation reservation(Order order) {
        return shop.stockSite
                .jdbi()
                .withHandle(handle -> handle.select("SELECT state FROM reservations WHERE order_id = ?", order.id())
                        .mapTo(Reservation.class)
                        .findOne())
                .orElse(null);
    }

    /** Waits for as long as messages are being handled, so that no number of orders is too large. */
    private void until(String what, BooleanSupplier condition) {
        long seen = -1;
        long limit = 0;
        while (!condition.getAsBoolean()) {
            console.throwIfStopped();
            long handled = shop.counted("handled");
            if (handled != seen) {
                seen = handled;
                limit = System.nanoTime() + STALL_LIMIT.toNanos();
            }
            expect(what, System.nanoTime() - limit < 0);
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    private void expect(String what, boolean happened) {
        if (!happened) {
            throw new DemoFailure("The demo failed: it expected " + what + ". " + String.join(" ", shop.problems()));
        }
    }

    private void report(String event, String outcome) {
        console.say("  ok   %-20s %s", event, outcome);
    }

    private static Order numbered(int number) {
        return new Order("order-" + number, Shop.PRODUCTS.get(number % Shop.PRODUCTS.size()), 1 + number % 4);
    }

    private static String announcementOf(Order order) {
        return "placed-" + order.id();
    }
}
