package io.rabbitoutbox.sidecar.status;

import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.sidecar.text.Parse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the database says about an outbox at one moment. */
public record TableCounts(
        long pending,
        long scheduled,
        long parked,
        long held,
        double oldestAgeSeconds,
        Map<String, Long> parkedByCause,
        List<Views.Member> relays,
        List<Views.Key> heldKeys) {
    private static final int HELD_KEYS = 20;

    /** Each count stops at the cap. */
    public static TableCounts read(Monitor monitor, long cap) {
        Backlog backlog = monitor.backlog(cap);
        Map<String, Long> byCause = new LinkedHashMap<>();
        monitor.parkedByCause(cap).forEach((cause, count) -> byCause.put(Parse.name(cause), count));
        return new TableCounts(
                backlog.pending(),
                backlog.scheduled(),
                backlog.parked(),
                backlog.held(),
                backlog.oldestAge().toMillis() / 1000.0,
                byCause,
                monitor.relays().stream().map(Views.Member::of).toList(),
                monitor.heldKeys(HELD_KEYS).stream().map(Views.Key::of).toList());
    }

    public long connectedRelays() {
        return relays.stream().filter(Views.Member::connected).count();
    }
}
