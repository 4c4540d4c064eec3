package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Wakeups;
import java.sql.SQLException;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.UnableToExecuteStatementException;

/** The {@link Outbox} for Jdbi's transactions. It wakes the relay as soon as they commit. It is thread-safe. */
public final class JdbiOutbox {
    private final Outbox outbox;
    private final Wakeups wakeups;

    private JdbiOutbox(Outbox outbox, Wakeups wakeups) {
        this.outbox = outbox;
        this.wakeups = wakeups;
    }

    /** The outbox in a store. */
    public static JdbiOutbox of(Store store) {
        return new JdbiOutbox(Outbox.of(store), store.port(StorePorts.class).wakeups());
    }

    /** Like {@link Outbox#withTypes}. */
    public JdbiOutbox withTypes(MessageType<?>... types) {
        return new JdbiOutbox(outbox.withTypes(types), wakeups);
    }

    /** Like {@link Outbox#enqueue(Connection, Object)}, with SQL failures as Jdbi's exceptions. */
    public String enqueue(Handle transaction, Object event) {
        return enqueue(transaction, outbox.message(event));
    }

    /** Like {@link Outbox#enqueue(Connection, Message)}, with SQL failures as Jdbi's exceptions. */
    public String enqueue(Handle transaction, Message message) {
        return enqueue(transaction, List.of(message)).get(0);
    }

    /** Like {@link Outbox#enqueue(Connection, List)}, with SQL failures as Jdbi's exceptions. */
    public List<String> enqueue(Handle transaction, List<Message> messages) {
        try {
            List<String> ids = outbox.enqueue(transaction.getConnection(), messages);
            if (transaction.isInTransaction()) {
                transaction.afterCommit(wakeups::committed);
            }
            return ids;
        } catch (SQLException e) {
            throw new UnableToExecuteStatementException(e, null);
        }
    }

    /** Like {@link Outbox#cancel}, with SQL failures as Jdbi's exceptions. */
    public boolean cancel(Handle transaction, String id) {
        try {
            return outbox.cancel(transaction.getConnection(), id);
        } catch (SQLException e) {
            throw new UnableToExecuteStatementException(e, null);
        }
    }
}
