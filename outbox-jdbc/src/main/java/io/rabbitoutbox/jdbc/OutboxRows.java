package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.RelayStore;
import java.sql.SQLException;
import java.util.Optional;

/** The relay's queries for outbox rows. One index, on hold, time and id, gives each of them its rows and its order. */
final class OutboxRows {
    static final String LINE = "outbox_message m {index outbox_message_line}";
    static final String IS_FRESH = "m.hold_id IS NULL AND m.deliver_at IS NULL";
    static final String FRESH_ORDER = " ORDER BY {fixed m.hold_id}{fixed m.deliver_at}m.id";
    static final String HELD_ORDER = " ORDER BY m.hold_id, {fixed m.deliver_at}m.id";
    static final String BY_TIME = "{fixed m.hold_id}m.deliver_at, m.id";
    static final String SCHEDULED_ORDER = " ORDER BY " + BY_TIME;

    /** For a row whose writer gave no id and that no trigger gave one, what makes its id the same at every send. */
    static final String ID_SEED = "CASE WHEN m.message_id IN " + MessageColumns.NO_IDS
            + " THEN CONCAT(m.id, ' ', m.created_at) END AS id_seed";

    /** With a subquery for the key's hold, which PostgreSQL cannot turn into a scan of all holds. */
    static final String FRESH = select("(SELECT h.id FROM outbox_relay_hold h WHERE h.ordering_key = m.ordering_key)")
            + " WHERE " + IS_FRESH;

    /** With a join instead, because MariaDB caches a subquery's answer for keys that differ in trailing spaces. */
    static final String FRESH_BY_JOIN =
            select("h.id") + " LEFT JOIN outbox_relay_hold h ON h.ordering_key = m.ordering_key WHERE " + IS_FRESH;

    private OutboxRows() {}

    static String held(String holdTest) {
        return select("m.hold_id") + " WHERE m.hold_id " + holdTest + " AND m.deliver_at IS NULL AND m.id >= :from"
                + HELD_ORDER + " LIMIT :limit";
    }

    static RelayStore.Row read(Columns row) throws SQLException {
        long id = row.number();
        long holdId = row.number();
        long slot = row.number();
        long bytes = row.number();
        MessageColumns content = content(row);
        return new RelayStore.Row(id, content.key(), holdId, slot, bytes, content.isWhole() ? content : null);
    }

    /** Reads the message's columns and then its {@link #ID_SEED}. */
    static MessageColumns content(Columns row) throws SQLException {
        MessageColumns content = new MessageColumns(row);
        Optional.ofNullable(row.optionalText()).ifPresent(content::deriveId);
        return content;
    }

    private static String select(String hold) {
        return """
                SELECT m.id, $hold AS held_by, {slot} AS slot, {bytes} AS bytes,
                    m.exchange, m.routing_key, m.message_id, m.ordering_key, m.content_type,
                    CASE WHEN $inline THEN m.headers END AS headers,
                    CASE WHEN $inline THEN m.properties END AS properties,
                    CASE WHEN $inline THEN m.payload END AS payload, $seed
                FROM\s""".replace("$seed", ID_SEED)
                        .replace("$hold", hold)
                        .replace("$inline", "{bytes} <= " + RelayStore.INLINE_BYTES)
                + LINE;
    }
}
