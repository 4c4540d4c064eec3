package io.rabbitoutbox.jdbc.admin;

import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.jdbc.history.JdbcActionLog;
import io.rabbitoutbox.jdbc.outbox.JdbcOutboxStore;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.monitor.Schedule;
import io.rabbitoutbox.text.Text;
import java.util.List;

/** An operator's cancel, which unlike a service's has a transaction of its own and is logged. */
public final class JdbcSchedule implements Schedule.Port {
    private final Database database;
    private final JdbcActionLog log;

    public JdbcSchedule(Database database, JdbcActionLog log) {
        this.database = database;
        this.log = log;
    }

    @Override
    public boolean cancel(String messageId, Actor actor) {
        return database.inTransaction(handle -> {
            List<Long> found =
                    JdbcOutboxStore.findScheduled(handle.getConnection(), Dialect.of(handle), Text.key(messageId));
            // The relay deletes a row too when it is due, so exactly one of the two gets it.
            List<Long> rows = Lists.read(found, () -> handle.createQuery("cancel.lock"), row -> row.number("id"));
            long action = log.recordBatch(
                    handle, 0, actor, ActionKind.CANCEL, "message " + Text.quote(messageId), rows.size());
            log.recordMessages(handle, "history.cancelled", action, ActionKind.CANCEL, rows);
            Lists.deleteByIds(handle, "outbox_message", rows);
            return !rows.isEmpty() && rows.size() == found.size();
        });
    }
}
