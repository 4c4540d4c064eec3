package io.rabbitoutbox.jdbc;

import java.util.Locale;
import java.util.function.Predicate;

/** Finds the first words of the statements in an SQL text. It does not parse quotes, so it can find too many. */
final class StatementStarts {
    private StatementStarts() {}

    /** Tests each word, in upper case. A comment that nests, or that MySQL executes, fails the test. */
    static boolean allMatch(String sql, Predicate<String> test) {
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
