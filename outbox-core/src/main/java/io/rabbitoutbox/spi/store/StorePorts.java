package io.rabbitoutbox.spi.store;

import io.micrometer.core.instrument.MeterRegistry;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.monitor.MonitorPort;
import java.util.List;
import java.util.stream.Stream;

/**
 * A store's operations, grouped by who uses them. Unless one takes the caller's connection, it borrows one connection
 * at a time and throws {@link OutboxException} when the database fails.
 *
 * @param name tells this outbox from others in metrics and logs
 * @param tools what the store offers operators and the test kit through {@link #port}, which no relay or subscription calls
 */
public record StorePorts(
        String name,
        MeterRegistry meters,
        Interception interception,
        int maxPayloadBytes,
        Wakeups wakeups,
        DatabasePool pool,
        OutboxStore outbox,
        RelayStore relay,
        LeaseStore leases,
        InboxStore inbox,
        HoldStore holds,
        ParkingStore parking,
        MonitorPort monitor,
        HistoryStore history,
        ControlStore control,
        List<Object> tools)
        implements Store {
    @Override
    public <T> T port(Class<T> type) {
        return Stream.concat(Stream.of(this, parking, monitor), tools.stream())
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst()
                .orElseThrow();
    }
}
