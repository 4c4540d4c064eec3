package io.rabbitoutbox.jdbc.history;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.Sized;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.FirstRows;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.FailureLog;
import io.rabbitoutbox.spi.store.HistoryStore;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.HandleConsumer;
import org.jdbi.v3.core.statement.Update;

/** Records failed attempts, and deletes all history that has passed its retention. */
public final class JdbcHistoryStore implements HistoryStore {
    private static final int PURGE_ROWS = 5000;
    private static final long PURGE_BYTES = 64 << 20;
    private static final int ERROR_CHARS = 1000;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(30);

    private final Database database;
    private final Duration failureRetention;
    private final FailureLog failure = new FailureLog("The record of failed attempts");
    private volatile Deadline pause = Deadline.after(Duration.ZERO);

    public JdbcHistoryStore(Database database, Duration failureRetention) {
        this.database = database;
        this.failureRetention = failureRetention;
    }

    /** A message without an id is left out, since no discard could find its error again. */
    @Override
    public void recordFailure(Subscriber subscriber, Received received, HoldStore.Retry retry) {
        String id = MessageColumns.keyColumn(received.id());
        if (id == null) {
            return;
        }
        Message message = received.message();
        record(() -> database.withHandle(handle -> insert(handle, "history.subscription_failed")
                .bind("subscription", subscriber.name())
                .bind("exchange", Text.storable(message.exchange(), Limits.SHORT_TEXT_BYTES))
                .bind("routingKey", Text.storable(message.routingKey(), Limits.SHORT_TEXT_BYTES))
                .bind("id", id)
                .bind("key", MessageColumns.keyColumn(received.key() != null ? received.key() : message.orderingKey()))
                .bind("correlation", JsonTexts.column(message.correlationId()))
                .bind("causation", JsonTexts.column(message.headers().get(Limits.CAUSATION_HEADER)))
                .bind("attempts", retry.attempts())
                .bind("error", Text.storable(requireNonNull(retry.error()), ERROR_CHARS))
                .bind("delay", retry.delay())
                .execute()));
    }

    /** Like {@link #recordFailure}, for the holds that a relay has just changed. A nack spends no attempt, and sets no delay. */
    public void recordRelayFailures(List<RelayStore.HoldState> states) {
        List<Long> holds = states.stream()
                .filter(state -> state.error() != null
                        && state.dueIn() != null
                        && !state.dueIn().isZero())
                .map(RelayStore.HoldState::id)
                .toList();
        if (!holds.isEmpty()) {
            HandleConsumer<SQLException> inserts =
                    handle -> Lists.update(holds, () -> insert(handle, "history.relay_failed"));
            record(() -> database.inTransactionWithLockTimeout(inserts.asCallback()));
        }
    }

    /**
     * Removes what holds or can quote the payloads of discarded messages.
     *
     * @param knownIds the ids by which they were parked
     * @param ownIds the ids that they were sent with, which differ where a subscription extracts its own
     */
    public static void forget(Handle handle, List<String> knownIds, List<String> ownIds) {
        List<String> allIds =
                Stream.concat(knownIds.stream(), ownIds.stream()).distinct().toList();
        Lists.update(find(handle, "errors", allIds), () -> handle.createUpdate("forget.errors"));
        Lists.deleteByIds(handle, "outbox_original_message", find(handle, "original_message", ownIds));
        forgetSent(handle, ownIds);
    }

    /** Deletes the kept copies of these messages. */
    public static void forgetSent(Handle handle, List<String> messageIds) {
        Lists.deleteByIds(handle, "outbox_sent_message", find(handle, "sent_message", messageIds));
    }

    /** MySQL also finds the ids that differ in trailing spaces, which are other messages'. */
    private static List<Long> find(Handle handle, String what, List<String> messageIds) {
        Set<String> wanted = Set.copyOf(messageIds);
        return Lists.read(
                        messageIds,
                        () -> handle.createQuery("forget.find_" + what),
                        row -> Map.entry(row.number("id"), row.text("message_id")))
                .stream()
                .filter(row -> wanted.contains(row.getValue()))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** One statement finds the tables that have work, so that an idle store pays for no more. */
    @Override
    public boolean purge() {
        boolean more = false;
        for (String table : database.withHandle(handle ->
                handle.createQuery("history.expired_tables").mapTo(String.class).list())) {
            more |= database.inTransaction(handle -> {
                List<Sized> expired = FirstRows.lock(
                        handle,
                        "history.lock_expired_" + table,
                        "expires_at",
                        query -> query.bind("limit", PURGE_ROWS),
                        Sized::read);
                int deleted = Lists.deleteByIds(handle, "outbox_" + table, Sized.idsWithin(expired, PURGE_BYTES));
                return deleted == PURGE_ROWS || deleted < expired.size();
            });
        }
        return more;
    }

    /** InnoDB's lock timeout does not cover a lock on the whole table. */
    private Update insert(Handle handle, String statement) {
        Update insert = handle.createUpdate(statement).bind("retention", failureRetention);
        return Dialect.of(handle) instanceof MySqlDialect ? insert.setQueryTimeout(1) : insert;
    }

    /** The pause keeps a table that is locked or refuses rows from slowing every retry down. */
    private void record(Runnable insert) {
        if (failureRetention.isZero() || !pause.hasPassed()) {
            return;
        }
        try {
            insert.run();
            failure.clear();
        } catch (RuntimeException e) {
            pause = Deadline.after(PAUSE_AFTER_FAILURE);
            failure.report(e);
        }
    }
}
