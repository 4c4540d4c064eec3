package io.rabbitoutbox.jdbc.inbox;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;

/** Finds the first words of the statements in an SQL text. It does not parse quotes, so it can find too many. */
final class StatementStarts {
    /** On MySQL, MariaDB and H2, any other statement may commit. */
    private static final Set<String> PLAIN_STATEMENTS =
            Set.of("SELECT", "INSERT", "UPDATE", "DELETE", "WITH", "MERGE", "REPLACE");

    /** On PostgreSQL only these can end an open transaction, or undo a later mark by a rollback to a savepoint. */
    private static final Set<String> TRANSACTION_CONTROL =
            Set.of("COMMIT", "END", "ROLLBACK", "ABORT", "PREPARE", "SAVEPOINT");

    private StatementStarts() {}

    /** Whether the SQL is sure to leave the transaction open, and the inbox rows in it as they are. */
    static boolean keepTransaction(String sql, Dialect dialect) {
        return allMatch(
                sql,
                dialect instanceof PostgresDialect
                        ? word -> !TRANSACTION_CONTROL.contains(word)
                        : PLAIN_STATEMENTS::contains);
    }

    /** Tests each word, in upper case. A comment that nests, or that MySQL executes, fails the test. */
    private static boolean allMatch(String sql, Predicate<String> test) {
        int from = 0;
        do {
            int start = skipToWord(sql, from);
            if (start < 0) {
                return false;
            }
            int end = start;
            while (end < sql.length() && Character.isLetter(sql.charAt(end))) {
                end++;
            }
            if (start < sql.length() && !test.test(sql.substring(start, end).toUpperCase(Locale.ROOT))) {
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
