package io.rabbitoutbox.servers;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** What differs between the database servers, once they run. */
enum Engine {
    POSTGRES("postgresql", 5432) {
        @Override
        void drop(Statement admin, String database) throws SQLException {
            admin.execute("DROP DATABASE IF EXISTS " + database + " WITH (FORCE)");
        }
    },
    MARIADB("mariadb", 3306) {
        private static final int UNKNOWN_THREAD = 1094;

        @Override
        void drop(Statement admin, String database) throws SQLException {
            // A transaction that a test left open would block the drop for good.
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
            admin.execute("DROP DATABASE IF EXISTS " + database);
        }
    };

    final String scheme;
    final int defaultPort;

    Engine(String scheme, int defaultPort) {
        this.scheme = scheme;
        this.defaultPort = defaultPort;
    }

    /** Drops a database, whoever is still connected to it. */
    abstract void drop(Statement admin, String database) throws SQLException;
}
