package io.rabbitoutbox.jdbc.admin;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.rabbitoutbox.jdbc.outbox.JdbcLeaseStore;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.FailingDestination;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.MonitorPort;
import io.rabbitoutbox.monitor.Page;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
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
            Instant since,
            @Nullable Instant nextAttemptAt)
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
            Instant since,
            @Nullable Instant dueAt) {}

    private record Failing(
            String exchange, String routingKey, String error, long messages, int attempts, Instant nextAttemptAt)
            implements FailingDestination {}

    private record Waiting(
            String messageId,
            String exchange,
            String routingKey,
            @Nullable String orderingKey,
            Instant deliverAt) implements ScheduledMessage {}

    private record Running(String name, @Nullable String host, Role role, boolean connected, List<Integer> partitions)
            implements RelayInfo {}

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

    /** The holds of relays and of subscriptions are merged, so a position is the last id that was taken from each. */
    @Override
    public Page<HeldKey> heldKeys(@Nullable String position, int limit) {
        long[] after = numbers(position);
        return database.withHandle(handle -> {
            Deque<Hold> ofRelays = holds(handle, "monitor.relay_keys", after[0], limit + 1);
            Deque<Hold> ofSubscriptions = holds(handle, "monitor.subscription_keys", after[1], limit + 1);
            List<HeldKey> keys = new ArrayList<>();
            while (!ofRelays.isEmpty() || !ofSubscriptions.isEmpty()) {
                if (keys.size() == limit) {
                    return new Page<>(keys, after[0] + "_" + after[1]);
                }
                boolean relays = ofSubscriptions.isEmpty()
                        || (!ofRelays.isEmpty() && !ofRelays.element().since.isAfter(ofSubscriptions.element().since));
                Hold hold = (relays ? ofRelays : ofSubscriptions).remove();
                after[relays ? 0 : 1] = hold.id;
                keys.add(describe(handle, hold));
            }
            return new Page<>(keys, null);
        });
    }

    @Override
    public long heldKeyCount(long cap) {
        return Math.min(
                cap,
                database.withHandle(handle -> handle.createQuery("monitor.key_count")
                        .bind("cap", Math.min(cap, Integer.MAX_VALUE))
                        .mapTo(long.class)
                        .one()));
    }

    @Override
    public List<FailingDestination> failingDestinations() {
        return database.withHandle(handle -> handle.createQuery("monitor.failing_destinations")
                .<FailingDestination>map(byName(row -> new Failing(
                        row.text("exchange"),
                        row.text("routing_key"),
                        row.text("error"),
                        row.number("total"),
                        row.integer("attempts"),
                        row.time("due_at"))))
                .list());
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

    /** A position is the last message's time, in microseconds since 1970, and its row's id. */
    @Override
    public Page<ScheduledMessage> scheduled(@Nullable String position, int limit) {
        record Row(long id, ScheduledMessage message) {}
        long[] after = numbers(position);
        List<Row> rows = database.withHandle(handle -> handle.createQuery("monitor.scheduled")
                .bind("at", Instant.EPOCH.plus(after[0], MICROS))
                .bind("after", after[1])
                .bind("limit", limit + 1)
                .map(byName(row -> new Row(
                        row.number("id"),
                        new Waiting(
                                row.text("message_id"),
                                row.text("exchange"),
                                row.text("routing_key"),
                                row.optionalText("ordering_key"),
                                row.time("deliver_at")))))
                .list());
        List<ScheduledMessage> messages =
                rows.stream().limit(limit).map(Row::message).toList();
        if (rows.size() <= limit) {
            return new Page<>(messages, null);
        }
        Row last = rows.get(limit - 1);
        return new Page<>(
                messages,
                MICROSECONDS.convert(Duration.between(Instant.EPOCH, last.message.deliverAt())) + "_" + last.id);
    }

    @Override
    public List<RelayInfo> relays() {
        LeaseStore.View view = new JdbcLeaseStore(database).view();
        Map<String, String> hosts = database.withHandle(handle -> handle.createQuery("monitor.relay_hosts")
                .map(byName(row -> Map.entry(row.text("name"), row.text("host"))))
                .collectToMap(Map.Entry::getKey, Map.Entry::getValue));
        return view.members().stream()
                .map(member -> describe(member, hosts.get(member.name()), view))
                .toList();
    }

    private static RelayInfo describe(LeaseStore.Member member, @Nullable String host, LeaseStore.View view) {
        List<Integer> owned = view.partitions().stream()
                .filter(partition -> member.connected() && member.name().equals(partition.owner()))
                .map(LeaseStore.Partition::number)
                .toList();
        RelayInfo.Role role = owned.isEmpty() ? RelayInfo.Role.STANDBY : RelayInfo.Role.ACTIVE;
        if (!member.connected()) {
            role = RelayInfo.Role.NO_BROKER;
        } else if (view.paused() && host != null) {
            // A relay that records no host is one that knows no pause either.
            role = RelayInfo.Role.PAUSED;
        }
        return new Running(member.name(), host, role, member.connected(), owned);
    }

    /** The two numbers of a position. */
    private static long[] numbers(@Nullable String position) {
        if (position == null) {
            return new long[2];
        } else if (!position.matches("\\d{1,18}_\\d{1,18}")) {
            throw new IllegalArgumentException(Text.quote(position) + " is not a position that a page gave");
        }
        return Stream.of(position.split("_", 2)).mapToLong(Long::parseLong).toArray();
    }

    private static Deque<Hold> holds(Handle handle, String statement, long afterId, int limit) {
        return new ArrayDeque<>(handle.createQuery(statement)
                .bind("after", afterId)
                .bind("limit", limit)
                .map(byName(row -> new Hold(
                        row.number("id"),
                        row.optionalText("subscription"),
                        row.text("ordering_key"),
                        row.optionalText("message_id"),
                        row.integer("attempts"),
                        row.optionalText("error"),
                        row.time("created_at"),
                        row.optionalTime("due_at"))))
                .list());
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
                hold.since,
                hold.dueAt);
    }
}
