package io.rabbitoutbox.jdbc.inbox;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.H2Dialect;
import io.rabbitoutbox.jdbc.sql.HomeSession;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.jdbc.sql.PlainSql;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import io.rabbitoutbox.jdbc.sql.Session;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jdbi.v3.core.Handle;

/**
 * One subscription's statements on its inbox rows, in anyone's transaction. Ids and keys are as their columns hold them.
 */
public record InboxClaims(Connection connection, Dialect dialect, Subscriber subscriber) {
    /** The value of the column {@code unfinished} for a message that has been handled. */
    static final int NO_MARK = 0;

    /** A statement on an inbox row of the present transaction. */
    interface RowCheck {
        boolean findsRow(InboxClaims claims) throws SQLException;
    }

    /** A claim, and the session in which it found the tables. */
    record InSession(InboxStore.Claim claim, Session session) {}

    /** Inserts the sorted ids that are absent, waiting for other transactions for as long as the server does. */
    public static InboxStore.Claim claim(Handle handle, Subscriber subscriber, List<String> ids) throws SQLException {
        InboxClaims claims = new InboxClaims(handle.getConnection(), Dialect.of(handle), subscriber);
        return claims.claim(ids, List.of(), 0, NO_MARK);
    }

    /** A mark for one attempt, which tells its rows from those of any other. */
    static int newMark() {
        return ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
    }

    /** Deletes those of the ids' rows that are marked, so that their messages can be handled again. */
    static void deleteUnfinished(Handle handle, Subscriber subscriber, List<String> ids) {
        Lists.batch(
                handle,
                "inbox.delete_unfinished",
                ids,
                (batch, id) -> batch.bind("subscription", subscriber.name()).bind("id", id));
    }

    /** Runs the check in the session of the claim, which a handler may have left since. */
    boolean check(HomeSession home, Session session, RowCheck check) throws SQLException {
        return home.in(
                session,
                connection,
                dialect,
                (same, pinned) -> check.findsRow(new InboxClaims(same, pinned, subscriber)),
                found -> found);
    }

    /** Throws unless the check finds the inbox row. It is gone after a rollback, and on PostgreSQL an error fails it. */
    void verify(RowCheck check) throws SQLException {
        try {
            if (!check.findsRow(this)) {
                throw new SQLException("The transaction was rolled back while the handler went on", "25000");
            }
        } catch (SQLException e) {
            throw "25P02".equals(e.getSQLState())
                    ? new SQLException(
                            "An SQL error was caught and not rethrown, and it has aborted the transaction", "25P02", e)
                    : e;
        }
    }

    /**
     * Inserts the sorted ids that are absent, with the mark, and then looks for holds on the keys. Only duplicates cost
     * a further statement, which finds those that are unfinished.
     *
     * @param waitSeconds how long to wait for other transactions, or 0 for as long as the server does
     */
    InboxStore.Claim claim(List<String> ids, List<String> keys, int waitSeconds, int mark) throws SQLException {
        if (dialect instanceof PostgresDialect && ids.size() == 1 && keys.isEmpty()) {
            int inserted = dialect.plain(
                            "inbox.insert_one", subscriber.name(), ids.get(0), subscriber.retention(), mark)
                    .within(waitSeconds)
                    .execute(connection);
            return claimOf(ids, inserted == 1 ? ids : List.of(), List.of());
        }
        List<List<String>> found = dialect instanceof PostgresDialect
                ? oneRoundTrip(ids, keys, mark).within(waitSeconds).readEach(connection, row -> row.text("found"))
                : List.of(insertAbsent(ids, waitSeconds, mark), heldKeys(keys));
        return claimOf(ids, found.get(0), keys.isEmpty() ? List.of() : found.get(1));
    }

    /** Claims ids for a caller whose session is not known, with no further round trip. */
    InSession claimInSession(List<String> ids, int mark, int waitSeconds, HomeSession home) throws SQLException {
        if (!(dialect instanceof PostgresDialect)) {
            return new InSession(claim(ids, List.of(), waitSeconds, mark), home.ofCaller(connection, dialect));
        }
        List<List<String>> found = oneRoundTrip(ids, List.of(), mark)
                .add("session.read")
                .within(waitSeconds)
                .readEach(connection, row -> row.text("found"));
        return new InSession(claimOf(ids, found.get(0), List.of()), PostgresDialect.sessionOf(found.get(1)));
    }

    private InboxStore.Claim claimOf(List<String> ids, List<String> inserted, List<String> heldKeys)
            throws SQLException {
        Set<String> fresh = new HashSet<>(inserted);
        Map<String, Integer> marks = fresh.size() == ids.size()
                ? new HashMap<>()
                : marks(ids.stream().filter(id -> !fresh.contains(id)).toList());
        marks.values().removeIf(other -> other == NO_MARK);
        return new InboxStore.Claim(fresh, new HashSet<>(heldKeys), marks.keySet());
    }

    /** Returns the mark of each of the ids that has a row. */
    Map<String, Integer> marks(List<String> ids) throws SQLException {
        Map<String, Integer> marks = new HashMap<>();
        for (List<String> part : Lists.parts(ids)) {
            dialect.plain("inbox.rows", subscriber.name(), part)
                    .read(connection, row -> Map.entry(row.text("message_id"), row.integer("unfinished")))
                    .forEach(mark -> marks.put(mark.getKey(), mark.getValue()));
        }
        return marks;
    }

    /** Changes the mark of rows that one attempt inserted, and says whether they had it. The first stands for all. */
    boolean changeMark(List<String> ids, int from, int to) throws SQLException {
        if (dialect.plain("inbox.change_mark", to, subscriber.name(), from, ids.subList(0, 1))
                        .execute(connection)
                == 0) {
            return false;
        }
        List<String> rest = ids.subList(1, ids.size());
        if (!rest.isEmpty() && dialect.statements().has("inbox.overwrite_marks")) {
            List<List<?>> rows = rest.stream()
                    .<List<?>>map(id -> List.of(subscriber.name(), id, subscriber.retention()))
                    .toList();
            dialect.plain("inbox.overwrite_marks", rows, to).execute(connection);
        } else if (!rest.isEmpty()) {
            dialect.plain("inbox.change_mark", to, subscriber.name(), from, rest)
                    .execute(connection);
        }
        return true;
    }

    /** Stores the answer in place of the mark, and says whether the row had that. */
    boolean finishWith(InboxStore.Answer answer, String id, int mark) throws SQLException {
        return dialect.plain("inbox.keep_answer", answer.request(), answer.result(), subscriber.name(), id, mark)
                        .execute(connection)
                > 0;
    }

    /** It is empty if the row is unfinished, or newer than the transaction's snapshot. */
    Optional<InboxStore.Answer> answer(String id) throws SQLException {
        return dialect
                .plain("inbox.answer", subscriber.name(), id)
                .read(
                        connection,
                        row -> new InboxStore.Answer(
                                requireNonNullElse(row.optionalText("request_digest"), ""),
                                requireNonNullElse(row.row().getBytes("result"), new byte[0])))
                .stream()
                .findFirst();
    }

    private PlainSql oneRoundTrip(List<String> ids, List<String> keys, int mark) {
        PlainSql claim = ids.size() == 1
                ? dialect.plain("inbox.claim_one", subscriber.name(), ids.get(0), subscriber.retention(), mark)
                : dialect.plain(
                        "inbox.claim", subscriber.name(), ids.toArray(String[]::new), subscriber.retention(), mark);
        if (!keys.isEmpty()) {
            claim.add("inbox.claim_held_keys", subscriber.name(), keys.toArray(String[]::new));
        }
        return claim;
    }

    /** Tries all ids in one statement, and each by itself if one of them is there already. */
    private List<String> insertAbsent(List<String> ids, int waitSeconds, int mark) throws SQLException {
        if (ids.size() > 1 && insertAll(ids, waitSeconds, mark)) {
            return ids;
        }
        List<String> inserted = new ArrayList<>();
        for (String id : ids) {
            if (insertAll(List.of(id), waitSeconds, mark)) {
                inserted.add(id);
            }
        }
        return inserted;
    }

    private boolean insertAll(List<String> ids, int waitSeconds, int mark) throws SQLException {
        List<List<?>> rows = ids.stream()
                .<List<?>>map(id -> List.of(subscriber.name(), id, subscriber.retention(), mark))
                .toList();
        try {
            dialect.plain(waitSeconds == 0 ? "inbox.claim_without_timeout" : "inbox.claim", rows)
                    // H2 gives up a lock wait within seconds by itself, and a timeout would stay on for the handler.
                    .within(dialect instanceof H2Dialect ? 0 : waitSeconds)
                    .execute(connection);
            return true;
        } catch (SQLException e) {
            if (SqlErrors.isDuplicate(e)) {
                return false;
            }
            throw e;
        }
    }

    private List<String> heldKeys(List<String> keys) throws SQLException {
        return keys.isEmpty()
                ? List.of()
                : dialect.plain("inbox.claim_held_keys", subscriber.name(), keys)
                        .read(connection, row -> row.text("found"));
    }
}
