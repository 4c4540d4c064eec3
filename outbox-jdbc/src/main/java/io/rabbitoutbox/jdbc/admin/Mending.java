package io.rabbitoutbox.jdbc.admin;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.enqueue.MessageLimits;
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
import io.rabbitoutbox.spi.Received;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * Corrects parked messages, and writes them where a plain replay would copy them. They are corrected before the
 * transaction, so that a user's function holds no lock. That is safe because a parked row never changes.
 */
public record Mending(Database database, int maxPayloadBytes, Duration originalRetention) {
    private static final int BATCH_ROWS = 500;
    private static final long BATCH_BYTES = 4 << 20;

    /** A corrected message, with the statement and the values that put it back. */
    record Mended(long parkedId, String messageId, String statement, List<@Nullable Object> values) {}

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
        List<Row> rows = database.withHandle(handle -> {
            List<Row> loaded = List.of();
            // Another operator can take all of a batch between the two reads, which must not pass for the end.
            for (List<Sized> next; loaded.isEmpty() && !(next = next(handle, messages)).isEmpty(); ) {
                loaded = Lists.read(Sized.idsWithin(next, BATCH_BYTES), () -> handle.createQuery("mend.load"), Row::read);
            }
            return loaded;
        });
        return rows.stream().map(row -> correct(row, correction)).toList();
    }

    /** Keeps the originals, whose rows the caller has locked, and inserts the corrected messages in order. */
    void write(Handle handle, List<Mended> messages) throws SQLException {
        // Row numbers can be given out again after a restore.
        Lists.deleteByIds(
                handle,
                "outbox_original_message",
                messages.stream().map(Mended::parkedId).toList());
        Lists.batch(
                handle,
                "mend.keep_original",
                messages,
                (batch, message) -> batch.bind("retention", originalRetention)
                        .bind("mendedId", message.messageId)
                        .bind("id", message.parkedId));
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

    private Mended correct(Row row, Correction correction) {
        Message original = row.content.inspect();
        // The id is how a later discard finds the original.
        String id = original.id() == null || original.id().isEmpty() ? MessageIds.next() : original.id();
        Message message = correction.apply(original).withId(id);
        check(row, message);
        List<@Nullable Object> values;
        String statement;
        if (row.isRelays) {
            // The broker takes a captured message only under the relay's own login. Another exchange has other rungs.
            boolean sameRungs = message.exchange().equals(original.exchange())
                    && !original.headers().containsKey(MessageColumns.INVALID_PROPERTIES);
            values = MessageColumns.values(
                    new Outgoing(row.isCaptured ? message.withUserId(null) : message, sameRungs ? row.content.rung() : null));
            statement = row.holdId == RelayStore.NO_HOLD ? "enqueue.insert" : "mend.to_relay_hold";
            values.addAll(row.holdId == RelayStore.NO_HOLD ? List.of() : List.of(row.rowId, row.holdId));
        } else {
            values = MessageColumns.values(
                    new Received(message, Objects.requireNonNullElse(row.content.id(), id), row.content.key()), false);
            statement = "mend.to_subscription_hold";
            values.addAll(List.of(-row.id, row.holdId == RelayStore.NO_HOLD ? -row.id : row.holdId));
        }
        return new Mended(row.id, Text.key(id), statement, values);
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
            MessageLimits.check(
                    row.isRelays
                            ? message
                            : Message.to(message.exchange(), message.routingKey(), message.payload())
                                    .withContentType(message.contentType())
                                    .withHeaders(message.headers()),
                    maxPayloadBytes);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("Parked message " + row.id + " was not mended: " + e.getMessage(), e);
        }
    }
}
