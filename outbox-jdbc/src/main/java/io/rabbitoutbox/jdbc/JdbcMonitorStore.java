package io.rabbitoutbox.jdbc;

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
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Operators' questions, each answered from an index and bounded by a cap or a limit. */
final class JdbcMonitorStore implements MonitorPort {
    private static final long WAITING_CAP = 100_000;

    static final String SCHEDULED = " WHERE m.hold_id IS NULL AND m.deliver_at > {now}";

    private static final List<String> PENDING = List.of(
            OutboxRows.IS_FRESH + OutboxRows.FRESH_ORDER,
            "m.hold_id IS NOT NULL ORDER BY m.hold_id, m.deliver_at, m.id",
            "m.hold_id IS NULL AND m.deliver_at <= {now}" + OutboxRows.SCHEDULED_ORDER);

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

    JdbcMonitorStore(Database database) {
        this.database = database;
    }

    /** One statement, so that a message that moves between the kinds is counted exactly once. */
    @Override
    public Backlog backlog(long cap) {
        StringJoiner columns = new StringJoiner(", ", "SELECT {now}, ", "");
        for (String kind : PENDING) {
            String rows = OutboxRows.LINE + " WHERE " + kind;
            columns.add(count(rows));
            columns.add(
                    "(SELECT GREATEST(m.created_at, COALESCE(m.deliver_at, m.created_at)) FROM " + rows + " LIMIT 1)");
        }
        columns.add(count(OutboxRows.LINE + SCHEDULED));
        columns.add(count("outbox_parked"));
        columns.add(count("outbox_held_message"));
        return database.lone(session -> session.query(columns.toString())
                .bind("cap", Math.min(cap, Integer.MAX_VALUE))
                .<Backlog>read(row -> {
                    Instant now = row.time();
                    Instant oldest = now;
                    long pending = 0;
                    for (int i = 0; i < PENDING.size(); i++) {
                        pending += row.number();
                        Instant since = row.optionalTime();
                        oldest = since != null && since.isBefore(oldest) ? since : oldest;
                    }
                    return new Counts(
                            Math.min(cap, pending),
                            row.number(),
                            row.number(),
                            row.number(),
                            Duration.between(oldest, now));
                })
                .get(0));
    }

    @Override
    public List<HeldKey> heldKeys(int limit) {
        return database.lone(session -> Stream.of(
                        "SELECT h.id, NULL, h.ordering_key, (SELECT m.message_id FROM outbox_message m WHERE m.id = h.head_id),"
                                + " h.attempts, h.error, h.created_at FROM outbox_relay_hold h",
                        "SELECT h.id, h.subscription, h.ordering_key, h.message_id, h.attempts, h.error, h.created_at"
                                + " FROM outbox_subscription_hold h")
                .flatMap(select -> session
                        .query(select + " WHERE h.ordering_key IS NOT NULL ORDER BY h.id LIMIT :limit")
                        .bind("limit", limit)
                        .read(row -> new Hold(
                                row.number(),
                                row.optionalText(),
                                row.text(),
                                row.optionalText(),
                                row.count(),
                                row.optionalText(),
                                row.time()))
                        .stream())
                .sorted(Comparator.comparing(Hold::since))
                .limit(limit)
                .map(hold -> describe(session, hold))
                .toList());
    }

    @Override
    public Map<ParkCause, Long> parkedByCause(long cap) {
        // The order makes the planner use the index, where it would hope to reach the cap early in a scan.
        String counts = Stream.of(ParkCause.values())
                .map(cause -> count("outbox_parked m {index outbox_parked_cause} WHERE m.cause = '" + cause.name()
                        + "' ORDER BY {fixed m.cause}m.id"))
                .collect(Collectors.joining(", ", "SELECT ", ""));
        return database.lone(session -> session.query(counts)
                .bind("cap", Math.min(cap, Integer.MAX_VALUE))
                .read(row -> {
                    Map<ParkCause, Long> byCause = new EnumMap<>(ParkCause.class);
                    for (ParkCause cause : ParkCause.values()) {
                        byCause.put(cause, row.number());
                    }
                    return byCause;
                })
                .get(0));
    }

    @Override
    public List<ScheduledMessage> scheduled(int limit) {
        return database.lone(session -> session.query(
                        "SELECT m.message_id, m.exchange, m.routing_key, m.ordering_key, m.deliver_at FROM "
                                + OutboxRows.LINE + SCHEDULED + OutboxRows.SCHEDULED_ORDER + " LIMIT :limit")
                .bind("limit", limit)
                .<ScheduledMessage>read(
                        row -> new Waiting(row.text(), row.text(), row.text(), row.optionalText(), row.time())));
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

    private static HeldKey describe(Session session, Hold hold) {
        record Head(long parkedId, @Nullable String messageId) {}
        boolean relays = hold.subscription == null;
        Optional<Head> parked = session.query(
                        "SELECT id, message_id FROM outbox_parked WHERE hold_id = :hold AND subscription "
                                + (relays ? "IS NULL" : "IS NOT NULL"))
                .bind("hold", hold.id)
                .first(row -> new Head(row.number(), row.optionalText()));
        long waiting = session.query("SELECT "
                        + count((relays ? OutboxRows.LINE : "outbox_held_message m") + " WHERE m.hold_id = :hold"))
                .bind("hold", hold.id)
                .bind("cap", WAITING_CAP)
                .read(Columns::number)
                .get(0);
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

    private static String count(String rows) {
        return "(SELECT COUNT(*) FROM (SELECT 1 AS one FROM " + rows + " LIMIT :cap) capped)";
    }
}
