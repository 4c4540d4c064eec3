package io.rabbitoutbox.systemtests.crash;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.sql.DataSource;

/** The tables of the service under test. They have no constraint that would hide a repeated effect. */
record Books(DataSource pool) {
    private interface Reader {
        void read(ResultSet row) throws SQLException;
    }

    void create() throws SQLException {
        execute("CREATE TABLE business (place SERIAL PRIMARY KEY, id bigint, seat integer, messages integer)");
        execute("CREATE TABLE effect (place SERIAL PRIMARY KEY, note bigint)");
        execute("CREATE INDEX effect_note ON effect (note)");
        execute("CREATE TABLE resent (place SERIAL PRIMARY KEY, note bigint)");
        execute("CREATE TABLE mended (note bigint)");
    }

    /** Called after the enqueue has locked the keys, so the places of one key's transactions are in commit order. */
    static void addTransaction(Connection transaction, long id, int seat, int messages) throws SQLException {
        execute(
                transaction,
                "INSERT INTO business (id, seat, messages) VALUES (" + id + ", " + seat + ", " + messages + ")");
    }

    static void addEffects(Connection transaction, List<Note> notes) throws SQLException {
        execute(transaction, "INSERT INTO effect (note) VALUES (" + numbers(notes, "), (") + ")");
    }

    static void addResent(Connection transaction, Note note) throws SQLException {
        execute(transaction, "INSERT INTO resent (note) VALUES (" + note.number() + ")");
    }

    static boolean isMended(Connection transaction, Note note) throws SQLException {
        return number(transaction, "SELECT COUNT(*) FROM mended WHERE note = " + note.number()) > 0;
    }

    void mend(Note note) throws SQLException {
        execute("INSERT INTO mended (note) VALUES (" + note.number() + ")");
    }

    long messagesOf(int seat) throws SQLException {
        return number("SELECT SUM(messages) FROM business WHERE seat = " + seat);
    }

    long messages() throws SQLException {
        return number("SELECT SUM(messages) FROM business");
    }

    long handled() throws SQLException {
        return number("SELECT COUNT(DISTINCT note) FROM effect");
    }

    long handledOf(List<Note> notes) throws SQLException {
        return number("SELECT COUNT(DISTINCT note) FROM effect WHERE note IN (" + numbers(notes, ", ") + ")");
    }

    /** The place of each transaction that committed, by its id. */
    Map<Long, Long> places() throws SQLException {
        Map<Long, Long> places = new HashMap<>();
        query("SELECT id, place FROM business", row -> places.put(row.getLong(1), row.getLong(2)));
        return places;
    }

    /** The numbers of the handled notes, in the order of handling. */
    List<Long> effects() throws SQLException {
        return notesIn("effect");
    }

    /** The same for the notes that were resent to another flow's subscription. */
    List<Long> resent() throws SQLException {
        return notesIn("resent");
    }

    void execute(String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            execute(connection, sql);
        }
    }

    private List<Long> notesIn(String table) throws SQLException {
        List<Long> notes = new ArrayList<>();
        query("SELECT note FROM " + table + " ORDER BY place", row -> notes.add(row.getLong(1)));
        return notes;
    }

    private void query(String sql, Reader reader) throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                reader.read(rows);
            }
        }
    }

    private long number(String sql) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return number(connection, sql);
        }
    }

    private static long number(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return row.getLong(1);
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static String numbers(List<Note> notes, String separator) {
        return notes.stream().map(note -> Long.toString(note.number())).collect(Collectors.joining(separator));
    }
}
