package io.rabbitoutbox.jdbc.admin;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.enqueue.MessageLimits;
import io.rabbitoutbox.jdbc.history.JdbcHistoryStore;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.MessageInserts;
import io.rabbitoutbox.jdbc.message.Sized;
import io.rabbitoutbox.jdbc.sql.Columns;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkingPort.Remaining;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * Corrects parked messages, and writes them where a plain replay would copy them. They are corrected before the
 * transaction, so that a user's function holds no lock. That is safe because a parked row never changes.
 */
public record Mending(Database database, int maxPayloadBytes, Duration originalRetention) {
    private static final int BATCH_ROWS = 500;
    private static final long BATCH_BYTES = 4 << 20;

    /**
     * A corrected message, with the statement and the values that put it back.
     *
     * @param messageId the id by which a later discard finds the original
     */
    record Mended(
            long parkedId, boolean wasCaptured, String messageId, String statement, List<@Nullable Object> values) {}

    private record Row(long id, long rowId, long holdId, boolean isRelays, boolean isCaptured, MessageColumns content) {
        static Row read(Columns row) throws SQLException {
            return new Row(
                    row.number("id"),
                    row.number("row_id"),
                    row.number("hold_id"),
                    row.optionalText("subscription") == null,
                    row.text("cause").equals(ParkCause.CAPTURED.name()),
                    new MessageColumns(row));
        }
    }

    /** Reads and corrects the next batch, and throws IllegalArgumentException if one could not be enqueued then. */
    List<Mended> prepare(Remaining messages, Correction correction) {
        while (true) {
            List<Long> ids = Sized.idsWithin(database.withHandle(handle -> next(handle, messages)), BATCH_BYTES);
            List<Row> rows =
                    database.withHandle(handle -> Lists.read(ids, () -> handle.createQuery("mend.load"), Row::read));
            // Another operator can take all of a batch between the two reads, which must not pass for the end.
            if (ids.isEmpty() || !rows.isEmpty()) {
                return correctFirst(rows, correction);
            }
        }
    }

    /** Keeps the originals, whose rows the caller has locked, and inserts the corrected messages in order. */
    void write(Handle handle, List<Mended> messages) throws SQLException {
        if (messages.isEmpty()) {
            return;
        }
        List<Long> rows = messages.stream().map(Mended::parkedId).toList();
        List<List<Object>> ids = messages.stream()
                .map(message -> List.<Object>of(message.parkedId, message.messageId))
                .toList();
        // Row numbers can be given out again after a restore.
        Lists.deleteByIds(handle, "outbox_original_message", rows);
        Dialect.of(handle)
                .plain("mend.keep_originals", originalRetention, ids, rows)
                .execute(handle.getConnection());
        // What was captured has reached no one, and in a resend it would go ahead of its correction with the same id.
        JdbcHistoryStore.forgetSent(
                handle,
                messages.stream()
                        .filter(Mended::wasCaptured)
                        .map(Mended::messageId)
                        .toList());
        Map<String, List<List<@Nullable Object>>> inserts = new LinkedHashMap<>();
        messages.forEach(message -> inserts.computeIfAbsent(message.statement, statement -> new ArrayList<>())
                .add(message.values));
        for (var insert : inserts.entrySet()) {
            MessageInserts.insert(handle, insert.getKey(), insert.getValue());
        }
    }

    private static List<Sized> next(Handle handle, Remaining messages) {
        return ParkedQuery.filtered(handle.createQuery("mend.next"), Dialect.of(handle), messages.filter())
                .bind("after", messages.afterId())
                .bind("upTo", messages.upToId())
                .bind("limit", BATCH_ROWS)
                .map(byName(Sized::read))
                .list();
    }

    /** A correction can make payloads larger, so the batch is bounded once more. */
    private List<Mended> correctFirst(List<Row> rows, Correction correction) {
        List<Mended> mended = new ArrayList<>();
        for (long bytes = 0; mended.size() < rows.size() && bytes <= BATCH_BYTES; ) {
            Row row = rows.get(mended.size());
            Message original = row.content.inspect();
            Message message = identified(row, correction.apply(original));
            check(row, message);
            mended.add(mended(row, original, message));
            bytes += message.payload().length;
        }
        return mended;
    }

    /** A new id would replace the one by which a subscription knows a CloudEvent, whose duplicate would then be handled too. */
    private static Message identified(Row row, Message message) {
        boolean isKnown = isUsable(message.id()) || (!row.isRelays && isUsable(row.content.id()));
        return isKnown ? message : message.withId(MessageIds.next());
    }

    private static boolean isUsable(@Nullable String id) {
        return id != null && !id.isEmpty() && !Text.isDamaged(id);
    }

    private static Mended mended(Row row, Message original, Message message) {
        String ownId = message.id();
        String id = Text.key(ownId == null || ownId.isEmpty() ? requireNonNull(row.content.id()) : ownId);
        boolean holdsKey = row.holdId != RelayStore.NO_HOLD;
        if (!row.isRelays) {
            List<@Nullable Object> values = MessageColumns.values(
                    new Received(message, requireNonNullElse(row.content.id(), id), row.content.key()), false);
            values.addAll(List.of(-row.id, holdsKey ? row.holdId : -row.id));
            return new Mended(row.id, false, id, "mend.to_subscription_hold", values);
        }
        List<@Nullable Object> values = outboxValues(row, original, message);
        if (holdsKey) {
            values.addAll(List.of(row.rowId, row.holdId));
        }
        return new Mended(row.id, row.isCaptured, id, holdsKey ? "mend.to_relay_hold" : "enqueue.insert", values);
    }

    /** The broker takes a captured message only under the relay's own login, and another exchange has other rungs. */
    private static List<@Nullable Object> outboxValues(Row row, Message original, Message mended) {
        if (row.content.isResent()) {
            return row.content.resentValues(mended);
        }
        boolean sameRungs = mended.exchange().equals(original.exchange())
                && !original.headers().containsKey(MessageColumns.INVALID_PROPERTIES);
        return MessageColumns.values(
                new Outgoing(row.isCaptured ? mended.withUserId(null) : mended, sameRungs ? row.content.rung() : null));
    }

    /** A subscription's message is not published again, so only what a correction can change is checked in it. */
    private void check(Row row, Message message) {
        try {
            for (String unread : List.of(MessageColumns.INVALID_HEADERS, MessageColumns.INVALID_PROPERTIES)) {
                if (message.headers().containsKey(unread)) {
                    throw new IllegalArgumentException(
                            "a part of it cannot be read; remove the header " + unread + " to go on without that part");
                }
            }
            Map<String, @Nullable Object> headers = new LinkedHashMap<>(message.headers());
            if (row.content.isResent()) {
                // A resend to one queue has put it there.
                headers.remove(Limits.RETRY_HEADER);
            }
            Message checked = row.isRelays
                    ? message
                    : Message.to(message.exchange(), message.routingKey(), message.payload())
                            .withContentType(message.contentType());
            MessageLimits.check(checked.withHeaders(headers), maxPayloadBytes);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("Parked message " + row.id + " was not mended: " + e.getMessage(), e);
        }
    }
}
