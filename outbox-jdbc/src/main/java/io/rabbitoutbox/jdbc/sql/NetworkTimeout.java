package io.rabbitoutbox.jdbc.sql;

import java.sql.Connection;
import java.sql.SQLException;

/** Bounds a connection's waits for the server until it is closed, when the earlier setting returns. */
public record NetworkTimeout(Connection connection, int earlierMillis) implements AutoCloseable {
    public static NetworkTimeout of(Connection connection, int millis) throws SQLException {
        NetworkTimeout scope = new NetworkTimeout(connection, connection.getNetworkTimeout());
        connection.setNetworkTimeout(Runnable::run, millis);
        return scope;
    }

    /** Leaves a timeout that the pool's owner has chosen. */
    public static NetworkTimeout unlessSet(Connection connection, int millis) throws SQLException {
        int chosen = connection.getNetworkTimeout();
        return of(connection, chosen > 0 ? chosen : millis);
    }

    @Override
    public void close() throws SQLException {
        connection.setNetworkTimeout(Runnable::run, earlierMillis);
    }
}
