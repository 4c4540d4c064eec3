package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * One attempt's number in the column {@code unfinished} of its inbox rows. It is there while the handler could commit
 * them by itself, and is removed in the transaction that completes the attempt. So a row that was committed early never
 * passes for a success, not even after a crash, and its attempt can tell it from the row of a duplicate.
 *
 * @param ids at least one, as the inbox holds them. They share their fate, so the first stands for all.
 */
record InboxMark(Dialect dialect, Subscriber subscriber, List<String> ids, int number) {
    /** The column's value for a message that has been handled. */
    static final int NONE = 0;

    private static final int IDS_PER_QUERY = 500;

    static int newNumber() {
        return ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
    }

    /** Those of the ids whose rows are marked, with their numbers. */
    static Map<String, Integer> find(Connection connection, Dialect dialect, Subscriber subscriber, List<String> ids)
            throws SQLException {
        Map<String, Integer> marks = new HashMap<>();
        for (int from = 0; from < ids.size(); from += IDS_PER_QUERY) {
            new Plain(dialect)
                    .sql("SELECT message_id, unfinished FROM outbox_inbox WHERE subscription = ?", subscriber.name())
                    .sql(" AND unfinished <> 0 AND message_id IN (")
                    .rows("?", ids.subList(from, Math.min(ids.size(), from + IDS_PER_QUERY)), List::of)
                    .sql(")")
                    .read(connection, row -> Map.entry(row.text(), row.count()))
                    .forEach(mark -> marks.put(mark.getKey(), mark.getValue()));
        }
        return marks;
    }

    /** Deletes the rows of these ids that are marked, so that their messages can be handled again. */
    static void deleteRows(Session session, Subscriber subscriber, List<String> ids) {
        session.batch(
                "DELETE FROM outbox_inbox WHERE subscription = ? AND message_id = ? AND unfinished <> 0",
                ids,
                id -> List.of(subscriber.name(), id));
    }

    /** Marks the rows if they have the other number, and says whether they had. */
    boolean replace(Connection transaction, int other) throws SQLException {
        return change(transaction, other, number);
    }

    /** Removes the mark, and says whether the rows still had it. */
    boolean remove(Connection transaction) throws SQLException {
        return change(transaction, number, NONE);
    }

    boolean isVisible(Connection connection) throws SQLException {
        return find(connection, dialect, subscriber, ids.subList(0, 1)).containsValue(number);
    }

    private boolean change(Connection transaction, int from, int to) throws SQLException {
        if (update(from, to).sql(" = ?", ids.get(0)).execute(transaction) == 0) {
            return false;
        }
        List<String> rest = ids.subList(1, ids.size());
        if (!rest.isEmpty()) {
            (dialect instanceof MySqlDialect
                            ? upsert(rest, to)
                            : update(from, to)
                                    .sql(" IN (")
                                    .rows("?", rest, List::of)
                                    .sql(")"))
                    .execute(transaction);
        }
        return true;
    }

    private Plain update(int from, int to) {
        return new Plain(dialect)
                .sql(
                        "UPDATE outbox_inbox SET unfinished = ? WHERE subscription = ? AND unfinished = ? AND message_id",
                        to,
                        subscriber.name(),
                        from);
    }

    /** For an update by a list, InnoDB may scan the table and wait for other handlers. */
    private Plain upsert(List<String> rows, int to) {
        long retention = Dialect.micros(subscriber.retention());
        return new Plain(dialect)
                .sql("INSERT INTO outbox_inbox (subscription, message_id, expires_at) VALUES ")
                .rows("(?, ?, {now + ?})", rows, id -> List.of(subscriber.name(), id, retention))
                .sql(" ON DUPLICATE KEY UPDATE unfinished = ?", to);
    }
}
