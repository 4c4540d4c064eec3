package io.rabbitoutbox.testkit;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spi.StorePorts;
import io.rabbitoutbox.spi.Timetable;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The started relays and subscriptions, and their stores. It looks at a store after each step that may change it. */
final class Workers {
    private record SteppedRelay(WatchedStore store, Runnable step) {}

    private record SteppedSubscription(String name, String queue, WatchedStore store, BooleanSupplier step) {}

    private final Timeline timeline;
    private final Consumer<Message> enqueued;
    private final Map<Timetable, WatchedStore> stores = new LinkedHashMap<>();
    private final List<SteppedRelay> relays = new CopyOnWriteArrayList<>();
    private final List<SteppedSubscription> subscriptions = new CopyOnWriteArrayList<>();

    Workers(Timeline timeline, Consumer<Message> enqueued) {
        this.timeline = timeline;
        this.enqueued = enqueued;
    }

    WatchedStore watch(StorePorts store) {
        return stores.computeIfAbsent(store.timetable(), key -> new WatchedStore(store, timeline));
    }

    /** With no store, an assertion that something is absent could never fail. */
    void requireStore() {
        if (stores.isEmpty()) {
            throw new IllegalStateException("The kit knows no store. Start a relay or a subscription that was built"
                    + " with its broker(), or call watch(store).");
        }
    }

    Runnable addRelay(StorePorts store, Runnable step) {
        return add(relays, new SteppedRelay(watch(store), step));
    }

    Runnable addSubscription(String name, String queue, StorePorts store, BooleanSupplier step) {
        return add(subscriptions, new SteppedSubscription(name, queue, watch(store), step));
    }

    void look() {
        stores.values().forEach(store -> store.look(enqueued));
    }

    /** Gives each worker a turn, and says whether a subscription found work. */
    boolean round() {
        for (SteppedRelay relay : relays) {
            relay.step().run();
            // A scheduled message gets a new row when it comes due, which is no new enqueue.
            relay.store().look(message -> {});
        }
        boolean handled = false;
        for (SteppedSubscription subscription : subscriptions) {
            handled |= run(subscription);
        }
        return handled;
    }

    void run(String subscription) {
        run(named(subscription));
    }

    String queueOf(String subscription) {
        return named(subscription).queue();
    }

    Optional<Duration> nextDue() {
        return Stream.concat(stores.values().stream().map(WatchedStore::nextDue), Stream.of(timeline.nextDue()))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder());
    }

    List<ParkedMessage> parked() {
        return stores.values().stream()
                .flatMap(store -> store.parked().stream())
                .toList();
    }

    private boolean run(SteppedSubscription subscription) {
        boolean handled = false;
        while (subscription.step().getAsBoolean()) {
            handled = true;
            // All of them, because a handler can call a service that enqueues in another store.
            look();
        }
        return handled;
    }

    private SteppedSubscription named(String name) {
        return subscriptions.stream()
                .filter(subscription -> subscription.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("No subscription " + Text.quote(name)
                        + " has been started with this kit's broker. Running: "
                        + subscriptions.stream().map(SteppedSubscription::name).toList()));
    }

    private static <T> Runnable add(List<T> workers, T worker) {
        workers.add(worker);
        return () -> workers.remove(worker);
    }
}
