package io.rabbitoutbox.jdbc.control;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.jdbc.history.JdbcActionLog;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.runtime.HostName;
import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.store.ControlStore;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/** Pauses, the instances of subscriptions, and the waits that operators cut short. */
public final class JdbcControlStore implements ControlStore {
    private static final int HOLDS_AT_ONCE = 500;

    private final Database database;
    private final JdbcActionLog actions;

    public JdbcControlStore(Database database, JdbcActionLog actions) {
        this.database = database;
        this.actions = actions;
    }

    @Override
    public boolean pause(String name, Actor actor) {
        try {
            database.useTransaction(handle -> {
                handle.createUpdate("pause.add")
                        .bind("name", name)
                        .bind("who", actor.name())
                        .bind("reason", actor.reason())
                        .execute();
                actions.record(handle, actor, ActionKind.PAUSE, subject(name), 0);
            });
            return true;
        } catch (OutboxException e) {
            if (SqlErrors.hasDuplicate(e)) {
                return false;
            }
            throw e;
        }
    }

    @Override
    public boolean resume(String name, Actor actor) {
        return database.inTransaction(handle -> {
            boolean resumed =
                    handle.createUpdate("pause.delete").bind("name", name).execute() > 0;
            if (resumed) {
                actions.record(handle, actor, ActionKind.RESUME, subject(name), 0);
            }
            return resumed;
        });
    }

    @Override
    public LongConsumer log(ActionKind kind, String name, String detail, Actor actor) {
        String subject = subject(name) + detail;
        long id = database.inTransaction(handle -> actions.record(handle, actor, kind, subject, 0));
        return messages ->
                database.inTransaction(handle -> actions.recordBatch(handle, id, actor, kind, subject, messages));
    }

    @Override
    public List<Paused> pauses() {
        return database.poll(handle -> handle.createQuery("pause.list")
                .map(byName(row -> new Paused(
                        row.text("name"), row.time("paused_at"), row.text("paused_by"), row.optionalText("reason"))))
                .list());
    }

    /** Each statement commits by itself, so instances that start together hold no locks against each other. */
    @Override
    public void register(String id, String subscription, Layout layout, Duration lifetime) {
        String host = HostName.OWN;
        database.withHandle(handle -> {
            if (!renew(handle, List.of(id), lifetime)) {
                handle.createUpdate("subscriber.add")
                        .bind("id", id)
                        .bind("subscription", subscription)
                        .bind("host", host)
                        .bind("layout", LayoutJson.write(layout))
                        .bind("lifetime", lifetime)
                        .execute();
            }
            Set<Layout> kept = new HashSet<>(Set.of(layout));
            read(handle.createQuery("subscriber.of_subscription").bind("subscription", subscription)).stream()
                    .filter(instance -> !instance.running())
                    .sorted(Comparator.comparing(Instance::seenAt).reversed())
                    .filter(instance -> !kept.add(instance.layout()))
                    .forEach(instance -> forget(handle, instance.id()));
            return id;
        });
    }

    @Override
    public boolean heartbeat(Collection<String> ids, Duration lifetime) {
        return ids.isEmpty() || database.poll(handle -> renew(handle, List.copyOf(ids), lifetime));
    }

    @Override
    public void noteBreaker(String id, boolean open) {
        database.poll(handle -> handle.createUpdate("subscriber.note_breaker")
                .bind("id", id)
                .bind("open", open ? 1 : 0)
                .execute());
    }

    @Override
    public List<Instance> instances() {
        return database.withHandle(handle -> read(handle.createQuery("subscriber.list")));
    }

    @Override
    public void forget(Collection<String> ids) {
        ids.forEach(id -> database.withHandle(handle -> forget(handle, id)));
    }

    /** It goes by rising ids, so that a message that fails again meanwhile is left to its next wait. */
    @Override
    public long makeDue(String name, @Nullable String idOrKey) {
        boolean relay = name.equals(RELAY);
        long total = 0;
        for (long after = Long.MIN_VALUE; ; ) {
            long from = after;
            List<Long> ids = database.withHandle(
                    handle -> handle.createQuery(relay ? "waiting.relay_holds" : "waiting.subscription_holds")
                            .bind("name", name)
                            .bind("after", from)
                            .bind("everything", idOrKey == null ? 1 : 0)
                            .bind("word", Text.key(requireNonNullElse(idOrKey, "")))
                            .bind("limit", HOLDS_AT_ONCE)
                            .mapTo(long.class)
                            .list());
            if (ids.isEmpty()) {
                return total;
            }
            total += database.inTransaction(handle -> Lists.bind(
                            handle.createUpdate(relay ? "waiting.end_in_relay" : "waiting.end_in_subscription"), ids)
                    .bind("readyLane", RelayStore.READY_LANE)
                    .execute());
            after = ids.get(ids.size() - 1);
        }
    }

    private static String subject(String name) {
        return name.equals(RELAY) ? "the relay" : "subscription " + Text.quote(name);
    }

    private static boolean renew(Handle handle, List<String> ids, Duration lifetime) {
        int renewed = 0;
        for (List<String> part : Lists.parts(ids)) {
            renewed += Lists.bind(handle.createUpdate("subscriber.renew"), part)
                    .bind("lifetime", lifetime)
                    .execute();
        }
        return renewed == ids.size();
    }

    private static int forget(Handle handle, String id) {
        return handle.createUpdate("subscriber.delete_stopped").bind("id", id).execute();
    }

    private static List<Instance> read(Query query) {
        return query
                .map(byName(row -> new Instance(
                        row.text("id"),
                        row.text("subscription"),
                        row.text("host"),
                        LayoutJson.read(row.text("layout")),
                        row.time("started_at"),
                        row.time("seen_at"),
                        row.time("expires_at").isAfter(row.time("db_time")),
                        row.optionalTime("breaker_opened_at"),
                        row.time("db_time"))))
                .list()
                .stream()
                .sorted(Comparator.comparing(Instance::startedAt))
                .toList();
    }
}
