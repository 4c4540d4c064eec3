package io.rabbitoutbox.jdbc.schema;

import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/** The triggers on MySQL and MariaDB. They are not part of a migration script, because hosted servers may forbid them. */
public final class MySqlTriggers {
    static final String SCRIPT = "triggers.sql";

    private static final int EXISTS = 1359;

    /** No TRIGGER privilege, no SUPER privilege, and no SUPER privilege while the binary log is on. */
    private static final Set<Integer> FORBIDDEN = Set.of(1142, 1227, 1419);

    private MySqlTriggers() {}

    /** Creates those that are missing, or logs what an administrator must do. */
    static void install(Connection connection, Dialect dialect) throws SQLException {
        try {
            if (!areActive(connection, dialect)) {
                dialect.exclusively(connection, locked -> create(locked, dialect));
            }
        } catch (SQLException e) {
            if (!FORBIDDEN.contains(e.getErrorCode())) {
                throw e;
            }
            Migrations.LOG.warn(
                    "The server refused to create triggers: {}. {}", SqlErrors.describe(e), advice(dialect));
        }
    }

    public static String advice(Dialect dialect) {
        return "The outbox has no triggers. Java's enqueue needs none, but programs that enqueue with a plain INSERT"
                + " keep a key's order only if they lock the key themselves. Have an administrator run this:\n"
                + forAdministrator(dialect);
    }

    /** The statements as the mysql client takes them. */
    public static String forAdministrator(Dialect dialect) {
        return statements(dialect).stream()
                .map(sql -> "DROP TRIGGER IF EXISTS " + sql.split(" ", 4)[2] + "//\n" + sql + "//\n")
                .collect(Collectors.joining("", "DELIMITER //\n", "DELIMITER ;"));
    }

    /**
     * Inserts a row and rolls it back, on a connection in auto-commit mode. The catalogue cannot tell, since it shows
     * triggers only to those who may create them. The row's id is negative, so that it uses up none.
     */
    public static boolean areActive(Connection connection, Dialect dialect) throws SQLException {
        String key = MessageIds.next();
        long id = ThreadLocalRandom.current().nextLong(Long.MIN_VALUE, Long.MIN_VALUE / 2);
        connection.setAutoCommit(false);
        try (Dialect.Restore rollBack = () -> {
            connection.rollback();
            connection.setAutoCommit(true);
        }) {
            dialect.plain("triggers.insert_probe", id, key).execute(connection);
            return dialect.plain("triggers.read_probe", key)
                    .read(connection, row -> row.number("last_id"))
                    .contains(id);
        } catch (SQLException e) {
            // The second trigger fails like this when the first is missing.
            if ("40001".equals(e.getSQLState())) {
                return false;
            }
            throw e;
        }
    }

    private static void create(Connection connection, Dialect dialect) throws SQLException {
        for (String sql : statements(dialect)) {
            try {
                Dialect.execute(connection, sql);
            } catch (SQLException e) {
                if (e.getErrorCode() != EXISTS) {
                    throw e;
                }
            }
        }
    }

    private static List<String> statements(Dialect dialect) {
        return Scripts.statements(Scripts.read(dialect, SCRIPT)).stream()
                .map(sql -> sql.substring(sql.indexOf("CREATE TRIGGER")))
                .toList();
    }
}
