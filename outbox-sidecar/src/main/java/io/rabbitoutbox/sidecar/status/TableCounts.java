package io.rabbitoutbox.sidecar.status;

import io.rabbitoutbox.control.Pause;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.FailingDestination;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.parking.ParkCause;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the database says about an outbox at one moment. */
public record TableCounts(
        long pending,
        long scheduled,
        long parked,
        long held,
        double oldestAgeSeconds,
        Map<ParkCause, Long> parkedByCause,
        List<RelayInfo> relays,
        List<HeldKey> heldKeys,
        long heldKeyCount,
        List<FailingDestination> failingDestinations,
        List<SubscriptionInfo> subscriptions,
        @Nullable Pause relayPause) {
    /** Each count stops at the cap. Each held key that is asked for costs two more queries. */
    public static TableCounts read(Connections outbox, long cap, int heldKeys) {
        Monitor monitor = outbox.monitor;
        Backlog backlog = monitor.backlog(cap);
        return new TableCounts(
                backlog.pending(),
                backlog.scheduled(),
                backlog.parked(),
                backlog.held(),
                backlog.oldestAge().toMillis() / 1000.0,
                monitor.parkedByCause(cap),
                monitor.relays(),
                heldKeys == 0 ? List.of() : monitor.heldKeys(heldKeys),
                monitor.heldKeyCount(cap),
                monitor.failingDestinations(),
                outbox.control.subscriptions(),
                outbox.control.relayPause().orElse(null));
    }

    public Optional<SubscriptionInfo> subscription(String name) {
        return subscriptions.stream()
                .filter(subscription -> subscription.name().equals(name))
                .findFirst();
    }

    public long connectedRelays() {
        return relays.stream().filter(RelayInfo::connected).count();
    }
}
