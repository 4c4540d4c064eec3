package io.rabbitoutbox.jdbc.inbox;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import java.util.Locale;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;

/** Finds the first words of the statements in an SQL text. It does not parse quotes, so it can find too many. */
final class StatementStarts {
    /** On MySQL, MariaDB and H2, any other statement may commit. */
    private static final Set<String> PLAIN_STATEMENTS =
            Set.of("SELECT", "INSERT", "UPDATE", "DELETE", "WITH", "MERGE", "REPLACE");

    /** On PostgreSQL only these can end an open transaction, or undo a later mark by a rollback to a savepoint. */
    private static final Set<String> TRANSACTION_CONTROL =
            Set.of("COMMIT", "END", "ROLLBACK", "ABORT", "PREPARE", "SAVEPOINT");

    private static final Pattern SESSION_CHANGE =
            Pattern.compile("(?i)USE\\b|RESET\\b|SET\\s+(SESSION\\s+)?(ROLE|SCHEMA|search_path)\\b");

    /** Settings with a dot in their names are the application's own. */
    private static final Pattern SET_CONFIG = Pattern.compile("(?i)set_config\\s*+\\(\\s*+(?!'\\w+\\.)");

    private StatementStarts() {}

    /** Whether a handler's SQL shows that it may change the role, the search path or the catalog beyond its transaction. */
    static boolean changeSession(String sql) {
        if (sql.startsWith("SELECT set_config('rabbitoutbox.")) {
            return false;
        }
        return ((sql.contains("set_config") || sql.contains("SET_CONFIG"))
                        && SET_CONFIG.matcher(sql).find())
                || !allMatch(
                        sql,
                        start -> !SESSION_CHANGE
                                .matcher(sql)
                                .region(start, sql.length())
                                .lookingAt());
    }

    /** Whether the SQL is sure to leave the transaction open, and the inbox rows in it as they are. */
    static boolean keepTransaction(String sql, Dialect dialect) {
        return allMatch(
                sql,
                dialect instanceof PostgresDialect
                        ? start -> !TRANSACTION_CONTROL.contains(wordAt(sql, start))
                        : start -> PLAIN_STATEMENTS.contains(wordAt(sql, start)));
    }

    private static String wordAt(String sql, int start) {
        int end = start;
        while (end < sql.length() && Character.isLetter(sql.charAt(end))) {
            end++;
        }
        return sql.substring(start, end).toUpperCase(Locale.ROOT);
    }

    /** Tests the position of each first word. A comment that nests, or that MySQL executes, fails the test. */
    private static boolean allMatch(String sql, IntPredicate test) {
        int from = 0;
        do {
            int start = skipToWord(sql, from);
            if (start < 0 || (start < sql.length() && !test.test(start))) {
                return false;
            }
            from = sql.indexOf(';', from) + 1;
        } while (from > 0);
        return true;
    }

    private static int skipToWord(String sql, int from) {
        int at = from;
        while (at < sql.length()) {
            if (Character.isWhitespace(sql.charAt(at)) || sql.charAt(at) == '(') {
                at++;
            } else if (sql.startsWith(MySqlDialect.WITHOUT_SNAPSHOT, at)) {
                // An enqueue on MariaDB starts with this.
                at += MySqlDialect.WITHOUT_SNAPSHOT.length();
            } else if (sql.startsWith("--", at)) {
                while (at < sql.length() && sql.charAt(at) != '\n' && sql.charAt(at) != '\r') {
                    at++;
                }
            } else if (sql.startsWith("/*", at)) {
                int end = sql.indexOf("*/", at + 2);
                if (end < 0
                        || sql.lastIndexOf("/*", end) != at
                        || sql.startsWith("!", at + 2)
                        || sql.startsWith("M!", at + 2)) {
                    return -1;
                }
                at = end + 2;
            } else {
                break;
            }
        }
        return at;
    }
}
