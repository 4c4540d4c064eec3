package io.rabbitoutbox.jdbc.sql;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells the kinds of database failure apart, by code and never by text. */
public final class SqlErrors {
    private static final Set<String> MISSING_TABLE = Set.of("42P01", "3F000", "42S02", "42S04", "90079");

    /** Refused logins, unknown databases and missing privileges. */
    private static final Set<String> REFUSED = Set.of("28000", "28P01", "3D000", "42501");

    private static final Set<Integer> MYSQL_REFUSED = Set.of(1044, 1049, 1142);

    /** Serialization failures, deadlocks and lock timeouts, on PostgreSQL and H2. */
    private static final Set<String> CONFLICT = Set.of("40001", "40P01", "55P03", "HYT00", "90131");

    /** A changed row, a lock timeout, a deadlock, and a conflict in a replication group. */
    private static final Set<Integer> MYSQL_CONFLICT = Set.of(1020, 1205, 1213, 3101);

    /** Shutdowns, on PostgreSQL and H2. */
    private static final Set<String> SHUTDOWN = Set.of("57P01", "57P02", "57P03", "90067", "90121");

    private static final int MYSQL_KILLED = 1927;
    private static final Set<Integer> MYSQL_READ_ONLY = Set.of(1290, 1836);

    /** A table or a column that another instance has just added. */
    private static final Set<Integer> MYSQL_EXISTS = Set.of(1050, 1060);

    private static final Set<String> MISSING_COLUMN = Set.of("42703", "42S22");

    private static final Pattern PASSWORD = Pattern.compile("(?i)(password=)[^&;\\s]*|(://[^:/@\\s]*:)\\S*(?=@)");

    private SqlErrors() {}

    public static boolean isDuplicate(SQLException e) {
        return "23505".equals(e.getSQLState()) || e.getErrorCode() == 1062;
    }

    /** Whether a statement was given up while it waited, on a connection that is still good. */
    public static boolean isTimeout(SQLException e) {
        return e instanceof SQLTimeoutException
                || Set.of("57014", "55P03", "70100").contains(state(e))
                || e.getErrorCode() == 1205;
    }

    public static boolean isMissingTable(SQLException e) {
        return MISSING_TABLE.contains(state(e));
    }

    /** Whether a statement did not find its tables or may not use them, as under another role or schema. */
    static boolean isOutOfReach(Throwable failure) {
        return failure instanceof SetupException setup
                ? setup.code() == SetupException.Code.TABLES_MISSING
                        || setup.code() == SetupException.Code.DATABASE_REFUSED
                : causes(failure)
                        .anyMatch(e -> isMissingTable(e) || state(e).equals("42501") || e.getErrorCode() == 1142);
    }

    /** Whether the same transaction may succeed if it is simply run again. */
    public static boolean isPassing(Throwable failure) {
        return isConflict(failure)
                || isReadOnly(failure)
                || causes(failure)
                        .anyMatch(e -> state(e).startsWith("08")
                                || SHUTDOWN.contains(state(e))
                                || e.getErrorCode() == MYSQL_KILLED);
    }

    /** Whether the transaction has lost against another one. */
    public static boolean isConflict(Throwable failure) {
        return causes(failure).anyMatch(e -> CONFLICT.contains(state(e)) || MYSQL_CONFLICT.contains(e.getErrorCode()));
    }

    /** Whether a migration has met a transaction or another migration. */
    public static boolean isContendedDdl(Throwable failure) {
        return isConflict(failure)
                || hasDuplicate(failure)
                || causes(failure).anyMatch(e -> MYSQL_EXISTS.contains(e.getErrorCode()));
    }

    public static boolean hasDuplicate(Throwable failure) {
        return causes(failure).anyMatch(SqlErrors::isDuplicate);
    }

    static boolean hasState(Throwable failure) {
        return causes(failure).anyMatch(e -> e.getSQLState() != null);
    }

    /** Whether the server takes no writes on this connection, as a former primary does after a failover. */
    static boolean isReadOnly(Throwable failure) {
        return causes(failure).anyMatch(e -> state(e).equals("25006") || MYSQL_READ_ONLY.contains(e.getErrorCode()));
    }

    /** Whether the server has undone the whole transaction, though the connection goes on in a new one. */
    public static boolean endsTransaction(SQLException e) {
        return e.getErrorCode() == 1213
                || e.getErrorCode() == 1020
                || e.getErrorCode() == 3101
                || e.getErrorCode() == 40001;
    }

    public static SetupException missingTables(Tables tables) {
        return new SetupException(
                SetupException.Code.TABLES_MISSING,
                "The tables " + tables.pattern() + " are missing.",
                "Call JdbcStore.migrate(), or run the SQL of JdbcStore.schemaSql().");
    }

    public static SetupException outdatedTables(Tables tables) {
        return new SetupException(
                SetupException.Code.TABLES_OUTDATED,
                "The tables " + tables.pattern() + " are those of an earlier version.",
                "Call JdbcStore.migrate(), or run the SQL of JdbcStore.upgradeSql().");
    }

    /** For callers who get the SQLException itself. */
    public static SQLException explained(SQLException e, Tables tables) {
        if (!isMissingTable(e) && !MISSING_COLUMN.contains(state(e))) {
            return e;
        }
        return new SQLException(
                (isMissingTable(e) ? missingTables(tables) : outdatedTables(tables)).getMessage(),
                e.getSQLState(),
                e.getErrorCode(),
                e);
    }

    public static OutboxException translate(Throwable failure, Tables tables) {
        if (failure instanceof OutboxException known) {
            return known;
        } else if (causes(failure).anyMatch(SqlErrors::isMissingTable)) {
            return missingTables(tables);
        } else if (causes(failure)
                .anyMatch(e -> REFUSED.contains(state(e)) || MYSQL_REFUSED.contains(e.getErrorCode()))) {
            return new SetupException(
                    SetupException.Code.DATABASE_REFUSED, "The database refused: " + describe(failure), "");
        }
        return new OutboxException("The database failed: " + describe(failure), failure);
    }

    /** The first line of the innermost SQL error. Later lines and batch wrappers quote the row. */
    public static String describe(Throwable failure) {
        Optional<SQLException> innermost = causes(failure).reduce((outer, inner) -> inner);
        String message = String.valueOf(innermost.isPresent() ? innermost.get().getMessage() : failure.getMessage());
        String line = PASSWORD.matcher(message.lines().findFirst().orElse("")).replaceAll("$1$2***");
        return Text.line(Text.storable(line, 300))
                + innermost
                        .map(SQLException::getSQLState)
                        .map(state -> " (SQLSTATE " + state + ")")
                        .orElse("");
    }

    private static Stream<SQLException> causes(Throwable failure) {
        return Errors.chain(failure).stream()
                .filter(SQLException.class::isInstance)
                .map(SQLException.class::cast);
    }

    private static String state(SQLException e) {
        return requireNonNullElse(e.getSQLState(), "");
    }
}
