package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.spi.Outgoing;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Writes on the caller's connection. */
public interface OutboxStore {
    /** Locks the ordering keys until commit, and then inserts the messages in order. */
    void insert(Connection transaction, List<Outgoing> messages) throws SQLException;

    /** Deletes the scheduled messages with this id that no relay has promoted, and says whether there were any. */
    boolean cancel(Connection transaction, String id) throws SQLException;
}
