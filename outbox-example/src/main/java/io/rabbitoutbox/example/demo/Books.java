package io.rabbitoutbox.example.demo;

import io.rabbitoutbox.example.contract.OrderStatus;
import io.rabbitoutbox.example.stock.Reservation;
import io.rabbitoutbox.monitor.Backlog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What the two databases say at the end, and whether they agree. */
record Books(
        Map<String, Line<OrderStatus>> orders,
        Map<String, Line<Reservation>> reservations,
        Map<String, Long> available,
        Backlog ordersBacklog,
        Backlog stockBacklog,
        long notes) {

    /** An order, as one of the services has it. */
    record Line<S>(String product, int quantity, S state) {}

    static Books read(Shop shop) {
        Map<String, Long> available = shop.stockSite
                .jdbi()
                .withHandle(handle -> handle.select("SELECT product, available FROM stock")
                        .map((row, context) -> Map.entry(row.getString(1), row.getLong(2)))
                        .collectToMap(Map.Entry::getKey, Map.Entry::getValue));
        return new Books(
                lines(shop.ordersSite, "SELECT id, product, quantity, status FROM orders", OrderStatus::valueOf),
                lines(
                        shop.stockSite,
                        "SELECT order_id, product, quantity, state FROM reservations",
                        Reservation::valueOf),
                available,
                shop.ordersSite.backlog(),
                shop.stockSite.backlog(),
                shop.stockSite.count("SELECT COUNT(*) FROM notes"));
    }

    void print(Console console) {
        long byEvent = count(reservations, Reservation.RELEASED_BY_EVENT);
        long byCheck = count(reservations, Reservation.RELEASED_BY_CHECK);
        long absent = reservations.keySet().stream()
                .filter(id -> !orders.containsKey(id))
                .count();
        long gone = available.values().stream()
                .mapToLong(left -> Shop.UNITS_OF_EACH - left)
                .sum();
        console.say("%n  %-36s %10s %10s", "Read from the database of", "orders", "stock");
        row(console, "Paid / sold", count(orders, OrderStatus.PAID), count(reservations, Reservation.SOLD));
        row(
                console,
                "Cancelled or absent / released",
                count(orders, OrderStatus.CANCELLED) + absent,
                byEvent + byCheck);
        console.say("  %-36s %10s %,10d", "  by the cancellation event", "", byEvent);
        console.say("  %-36s %10s %,10d", "  by the delayed check", "", byCheck);
        row(
                console,
                "Unpaid / still reserved",
                count(orders, OrderStatus.UNPAID),
                count(reservations, Reservation.HELD));
        row(console, "Units paid for / gone from stock", unitsPaid(product -> true), gone);
        row(console, "Messages in the outbox", ordersBacklog.pending(), stockBacklog.pending());
        row(console, "Messages parked (the poison)", ordersBacklog.parked(), stockBacklog.parked());
        console.say("");
    }

    /** Compares order by order and product by product, because totals could hide two errors that cancel out. */
    List<String> faults(int expectedOrders) {
        List<String> faults = new ArrayList<>();
        Stream.concat(orders.keySet().stream(), reservations.keySet().stream())
                .distinct()
                .filter(id -> !agree(id))
                .forEach(id -> faults.add("Order " + id + " is " + state(orders, id) + ", but its reservation is "
                        + state(reservations, id)));
        available.forEach((product, left) ->
                compare(faults, "The stock of " + product, left, Shop.UNITS_OF_EACH - unitsPaid(product::equals)));
        compare(faults, "The number of orders", orders.size(), expectedOrders);
        compare(faults, "The number of unsent messages", ordersBacklog.pending() + stockBacklog.pending(), 0);
        compare(faults, "The number of parked messages", ordersBacklog.parked() + stockBacklog.parked(), 1);
        compare(faults, "The number of late messages handled", notes, 2);
        return faults;
    }

    private boolean agree(String id) {
        Line<OrderStatus> order = orders.get(id);
        Line<Reservation> reservation = reservations.get(id);
        if (reservation == null) {
            return false;
        }
        return switch (reservation.state()) {
            case HELD -> false;
            case SOLD -> order != null && order.state() == OrderStatus.PAID;
            case RELEASED_BY_EVENT, RELEASED_BY_CHECK ->
                order == null ? id.equals(Script.ABSENT.id()) : order.state() == OrderStatus.CANCELLED;
        };
    }

    private long unitsPaid(Predicate<String> product) {
        return orders.values().stream()
                .filter(order -> order.state() == OrderStatus.PAID && product.test(order.product()))
                .mapToLong(Line::quantity)
                .sum();
    }

    private static <S> Map<String, Line<S>> lines(Shop.Site site, String sql, Function<String, S> state) {
        return site.jdbi()
                .withHandle(handle -> handle.select(sql)
                        .map((row, context) -> Map.entry(
                                row.getString(1),
                                new Line<S>(row.getString(2), row.getInt(3), state.apply(row.getString(4)))))
                        .collectToMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static <S> long count(Map<String, Line<S>> lines, S state) {
        return lines.values().stream()
                .filter(line -> line.state().equals(state))
                .count();
    }

    private static <S> String state(Map<String, Line<S>> lines, String id) {
        Line<S> line = lines.get(id);
        return line == null ? "missing" : line.state().toString();
    }

    private static void compare(List<String> faults, String what, long actual, long expected) {
        if (actual != expected) {
            faults.add(what + " is " + actual + ", but should be " + expected);
        }
    }

    private static void row(Console console, String label, long inOrders, long inStock) {
        console.say("  %-36s %,10d %,10d", label, inOrders, inStock);
    }
}
