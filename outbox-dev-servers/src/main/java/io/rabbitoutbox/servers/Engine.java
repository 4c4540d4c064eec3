package io.rabbitoutbox.servers;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** What differs between the database servers, once they run. */
enum Engine {
    POSTGRES("postgresql", 5432),
    MARIADB("mariadb", 3306),
    MYSQL("mysql", 3306);

    private static final int UNKNOWN_THREAD = 1094;

    final String scheme;
    final int defaultPort;

    Engine(String scheme, int defaultPort) {
        this.scheme = scheme;
        this.defaultPort = defaultPort;
    }

    /** Drops a database, whoever is still connected to it. */
    void drop(Statement admin, String database) throws SQLException {
        if (this == POSTGRES) {
            admin.execute("DROP DATABASE IF EXISTS " + database + " WITH (FORCE)");
        } else {
            // A transaction that a test left open would block the drop for good.
            killSessions(admin, database);
            admin.execute("DROP DATABASE IF EXISTS " + database);
        }
    }

    private static void killSessions(Statement admin, String database) throws SQLException {
        List<Long> sessions = new ArrayList<>();
        try (ResultSet rows =
                admin.executeQuery("SELECT id FROM information_schema.processlist WHERE db = '" + database + "'")) {
            while (rows.next()) {
                sessions.add(rows.getLong(1));
            }
        }
        for (long session : sessions) {
            try {
                admin.execute("KILL " + session);
            } catch (SQLException e) {
                if (e.getErrorCode() != UNKNOWN_THREAD) {
                    throw e;
                }
            }
        }
    }
}
