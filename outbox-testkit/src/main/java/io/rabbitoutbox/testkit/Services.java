package io.rabbitoutbox.testkit;

import io.rabbitoutbox.Health;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.admin.Timetable;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The started relays and subscriptions, and their stores. */
final class Services {
    private final Timeline timeline;
    private final Consumer<Message> enqueued;
    private final Map<Timetable, WatchedStore> stores = new LinkedHashMap<>();
    private final List<Scheduler.Client> clients = new CopyOnWriteArrayList<>();

    Services(Timeline timeline, Consumer<Message> enqueued) {
        this.timeline = timeline;
        this.enqueued = enqueued;
    }

    void watch(StorePorts store) {
        stores.computeIfAbsent(store.port(Timetable.class), key -> new WatchedStore(store, timeline));
    }

    /** With no store, an assertion that something is absent could never fail. */
    void requireStore() {
        if (stores.isEmpty()) {
            throw new IllegalStateException("The kit knows no store. Start a relay or a subscription that was built"
                    + " with its broker(), or call watch(store).");
        }
    }

    /** Returns what removes it again. */
    Runnable add(Scheduler.Client client) {
        watch(client.store());
        if (client.subscription() == null) {
            // A relay that an earlier test has left unclosed would keep the lease for some seconds.
            LeaseStore leases = client.store().leases();
            leases.view().members().forEach(relay -> leases.leave(relay.name()));
        }
        clients.add(client);
        return () -> clients.remove(client);
    }

    /** Throws what holds up a relay or a subscription, which in production would only show in its health. */
    void requireHealthy() {
        for (Scheduler.Client client : clients) {
            Health health = client.health().get();
            if (!health.isUp()) {
                throw health.failures().get(0);
            }
        }
    }

    void clear() {
        stores.values().forEach(WatchedStore::clear);
    }

    void look() {
        stores.values().forEach(store -> store.look(enqueued));
    }

    /** Looks only at the stores in which the library has enqueued since the last look. */
    void lookAtWritten() {
        stores.values().stream().filter(WatchedStore::isWritten).forEach(store -> store.look(enqueued));
    }

    /** A scheduled message gets a new row when a relay finds it due, and that must not count as a second enqueue. */
    void lookAround(Runnable relaying) {
        look();
        relaying.run();
        stores.values().forEach(store -> store.look(message -> {}));
    }

    String queueOf(String subscription) {
        return clients.stream()
                .filter(client -> subscription.equals(client.subscription()))
                .map(Scheduler.Client::queue)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("No subscription " + Text.quote(subscription)
                        + " has been started with this kit's broker. Running: "
                        + clients.stream()
                                .map(Scheduler.Client::subscription)
                                .filter(Objects::nonNull)
                                .toList()));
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
}
