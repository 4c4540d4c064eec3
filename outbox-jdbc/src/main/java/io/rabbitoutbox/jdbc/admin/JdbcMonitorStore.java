package io.rabbitoutbox.jdbc.admin;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.jdbc.outbox.JdbcLeaseStore;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.MonitorPort;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.LeaseStore;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Operators' questions, each answered from an index and bounded by a cap or a limit. */
public final class JdbcMonitorStore implements MonitorPort {
    private static final long WAITING_CAP = 100_000;

    private record Counts(long pending, long scheduled, long parked, long held, Duration oldestAge)
            implements Backlog {}

    private record Key(
            @Nullable String subscription,
            String orderingKey,
            @Nullable String messageId,
            @Nullable Long parkedId,
            int attempts,
            @Nullable String error,
            long waiting,
            Instant since)
            implements HeldKey {
        @Override
        public String toString() {
            return "held key " + Text.quote(orderingKey) + " with " + waiting + " waiting";
        }
    }

    private record Hold(
            long id,
            @Nullable String subscription,
            String key,
            @Nullable String messageId,
            int attempts,
            @Nullable String error,
            Instant since) {}

    private record Waiting(
            String messageId,
            String exchange,
            String routingKey,
            @Nullable String orderingKey,
            Instant deliverAt) implements ScheduledMessage {}

    private record Running(String name, boolean connected, List<Integer> partitions) implements RelayInfo {}

    private final Database database;

    public JdbcMonitorStore(Database database) {
        this.database = database;
    }

    @Override
    public Backlog backlog(long cap) {
        return database.withHandle(handle -> handle.createQuery("monitor.backlog")
                .bind("cap", Math.min(cap, Integer.MAX_VALUE))
                .map(byName(row -> {
                    Instant now = row.time("db_time");
                    Instant oldest = now;
                    long pending = 0;
                    for (String kind : List.of("fresh", "waiting", "due")) {
                        pending += row.number(kind);
                        Instant since = row.optionalTime(kind + "_since");
                        oldest = since != null && since.isBefore(oldest) ? since : oldest;
                    }
                    return new Counts(
                            Math.min(cap, pending),
                            row.number("scheduled"),
                            row.number("parked"),
                            row.number("held"),
                            Duration.between(oldest, now));
                }))
                .one());
    }

    @Override
    public List<HeldKey> heldKeys(int limit) {
        return database.withHandle(handle -> Stream.of("monitor.relay_keys", "monitor.subscription_keys")
                .flatMap(statement -> handle
                        .createQuery(statement)
                        .bind("limit", limit)
                        .map(byName(row -> new Hold(
                                row.number("id"),
                                row.optionalText("subscription"),
                                row.text("ordering_key"),
                                row.optionalText("message_id"),
                                row.integer("attempts"),
                                row.optionalText("error"),
                                row.time("created_at"))))
                        .list()
                        .stream())
                .sorted(Comparator.comparing(Hold::since))
                .limit(limit)
                .map(hold -> describe(handle, hold))
                .toList());
    }

    @Override
    public Map<ParkCause, Long> parkedByCause(long cap) {
        List<List<?>> causes = Stream.of(ParkCause.values())
                .<List<?>>map(cause -> List.of(cause.name(), Math.min(cap, Integer.MAX_VALUE)))
                .toList();
        Map<String, Long> found =
                database.withHandle(handle -> Lists.repeated(handle, "monitor.parked_by_cause", causes)
                        .map(byName(row -> Map.entry(row.text("cause"), row.number("total"))))
                        .collectToMap(Map.Entry::getKey, Map.Entry::getValue));
        Map<ParkCause, Long> byCause = new EnumMap<>(ParkCause.class);
        Stream.of(ParkCause.values()).forEach(cause -> byCause.put(cause, found.getOrDefault(cause.name(), 0L)));
        return byCause;
    }

    @Override
    public List<ScheduledMessage> scheduled(int limit) {
        return database.withHandle(handle -> handle.createQuery("monitor.scheduled")
                .bind("limit", limit)
                .<ScheduledMessage>map(byName(row -> new Waiting(
                        row.text("message_id"),
                        row.text("exchange"),
                        row.text("routing_key"),
                        row.optionalText("ordering_key"),
                        row.time("deliver_at"))))
                .list());
    }

    @Override
    public List<RelayInfo> relays() {
        LeaseStore.View view = new JdbcLeaseStore(database).view();
        return view.members().stream()
                .<RelayInfo>map(member -> new Running(
                        member.name(),
                        member.connected(),
                        view.partitions().stream()
                                .filter(partition ->
                                        member.connected() && member.name().equals(partition.owner()))
                                .map(LeaseStore.Partition::number)
                                .toList()))
                .toList();
    }

    private static HeldKey describe(Handle handle, Hold hold) {
        record Head(long parkedId, @Nullable String messageId) {}
        boolean relays = hold.subscription == null;
        Optional<Head> parked = handle.createQuery("monitor.parked_head")
                .define("is_null", relays ? "IS NULL" : "IS NOT NULL")
                .bind("hold", hold.id)
                .map(byName(row -> new Head(row.number("id"), row.optionalText("message_id"))))
                .findFirst();
        long waiting = handle.createQuery(relays ? "monitor.rows_in_relay_hold" : "monitor.rows_in_subscription_hold")
                .bind("hold", hold.id)
                .bind("cap", WAITING_CAP)
                .mapTo(long.class)
                .one();
        return new Key(
                hold.subscription,
                hold.key,
                parked.isPresent() ? parked.get().messageId : hold.messageId,
                parked.map(Head::parkedId).orElse(null),
                hold.attempts,
                hold.error,
                waiting,
                hold.since);
    }
}
