package io.rabbitoutbox.jdbc.history;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.ActionLogPort;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.jdbc.sql.Columns;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The log of operators' actions. It is written on the handle of the action's own transaction. */
public final class JdbcActionLog implements ActionLogPort {
    private static final int SUBJECT_CHARS = 1000;

    private record Entry(
            long id, Instant at, String actor, @Nullable String reason, ActionKind kind, String subject, long messages)
            implements LoggedAction {}

    private final Database database;
    private final Duration retention;

    public JdbcActionLog(Database database, Duration retention) {
        this.database = database;
        this.retention = retention;
    }

    @Override
    public List<LoggedAction> list(long beforeId, int limit) {
        return database.withHandle(handle -> handle.createQuery("actions.list")
                .bind("before", beforeId)
                .bind("limit", limit)
                .map(byName(JdbcActionLog::read))
                .list());
    }

    /** Logs an action and returns its id. The subject must quote no payload, header value or error. */
    public long record(Handle handle, Actor actor, ActionKind kind, String subject, long messages) {
        return handle.createUpdate("actions.insert")
                .bind("retention", retention)
                .bind("kind", kind.name())
                .bind("actor", actor.name())
                .bind("reason", actor.reason())
                .bind("subject", Text.storable(subject, SUBJECT_CHARS))
                .bind("messages", messages)
                .executeAndReturnGeneratedKeys("id")
                .mapTo(long.class)
                .one();
    }

    /** Logs one transaction of bulk work, under the id that an earlier one returned, or else under a new one if that is 0. */
    public long recordBatch(Handle handle, long id, Actor actor, ActionKind kind, String subject, long messages) {
        if (messages == 0) {
            return id;
        }
        boolean counted = id != 0
                && handle.createUpdate("actions.add_messages")
                                .bind("retention", retention)
                                .bind("messages", messages)
                                .bind("id", id)
                                .execute()
                        == 1;
        return counted ? id : record(handle, actor, kind, subject, messages);
    }

    /** Notes the action on each of its messages, for the look-up. The statement reads them from their rows. */
    public void recordMessages(Handle handle, String statement, long actionId, ActionKind kind, List<Long> rowIds) {
        Lists.update(
                rowIds,
                () -> handle.createUpdate(statement)
                        .bind("retention", retention)
                        .bind("kind", kind.name())
                        .bind("action", actionId));
    }

    static LoggedAction read(Columns row) throws SQLException {
        return new Entry(
                row.number("id"),
                row.time("done_at"),
                row.text("actor"),
                row.optionalText("reason"),
                ActionKind.valueOf(row.text("kind")),
                row.text("subject"),
                row.number("messages"));
    }
}
