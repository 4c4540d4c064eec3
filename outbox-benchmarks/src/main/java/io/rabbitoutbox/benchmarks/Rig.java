package io.rabbitoutbox.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** What a contender gets for one run: a pool on an empty database, and a new exchange with its queues. */
final class Rig implements AutoCloseable {
    static final String EXCHANGE = "bench";
    static final String INSERT_ORDER = "INSERT INTO orders (id, note) VALUES (?, 'an order')";
    private static final int POOL_SIZE = 16;

    final Settings settings;
    final int size;
    final Events events;
    final HikariDataSource pool = new HikariDataSource();
    final Queues queues;
    /** The harness's own connection: outside the pool, and never delayed. */
    private final Connection observer;

    private String ownRows = "TRUE";

    Rig(Settings settings) throws Exception {
        this.settings = settings;
        size = settings.number("size", 0);
        events = new Events(settings);
        observer = connect();
        execute(
                "DROP TABLE IF EXISTS orders",
                "CREATE TABLE orders (id bigint PRIMARY KEY, note varchar(100) NOT NULL)");
        queues = new Queues(settings.text("directAmqp"), settings.number("queues", 1));
        pool.setJdbcUrl(settings.text("jdbc"));
        pool.setUsername(settings.text("user"));
        pool.setPassword(settings.text("password"));
        pool.setMaximumPoolSize(POOL_SIZE);
        pool.getConnection().close();
        Progress.await("pooled connections", POOL_SIZE, pool.getHikariPoolMXBean()::getTotalConnections);
    }

    Connection connect() throws SQLException {
        return DriverManager.getConnection(
                settings.text("directJdbc"), settings.text("user"), settings.text("password"));
    }

    String amqpUri() {
        return settings.text("amqp");
    }

    boolean usesJdbi() {
        return settings.text("api", "jdbc").equals("jdbi");
    }

    boolean isOnPostgres() {
        return settings.text("database").equals("postgres");
    }

    void execute(String... statements) throws SQLException {
        try (Statement statement = observer.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    /** Gives the planner the statistics that autovacuum would have gathered while a real backlog grew. */
    void analyze() throws SQLException {
        if (isOnPostgres()) {
            execute("ANALYZE");
        }
    }

    /** The first value that a query gives, or 0 if there is none. */
    long number(String query) throws SQLException {
        try (Statement statement = observer.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            return rows.next() ? rows.getLong(1) : 0;
        }
    }

    /** Whether a table, which may be followed by a condition, has no row. */
    boolean hasNo(String rows) throws SQLException {
        return number("SELECT 1 FROM " + rows + " LIMIT 1") == 0;
    }

    /** Leaves the padding out of {@link #isOutboxEmpty}. */
    void limitOwnRows(String condition) {
        ownRows = condition;
    }

    boolean isOutboxEmpty() throws SQLException {
        return hasNo("outbox_message WHERE " + ownRows + " ORDER BY id");
    }

    void expect(long count, String rows) throws SQLException {
        long found = number("SELECT count(*) FROM " + rows);
        if (found != count) {
            throw new IllegalStateException("Expected %d rows in %s, but found %d".formatted(count, rows, found));
        }
    }

    interface Work {
        void in(Connection transaction) throws Exception;
    }

    void inTransaction(Work work) throws Exception {
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            work.in(connection);
            connection.commit();
        }
    }

    /** The business write that goes with each message. */
    static void insertOrder(Connection transaction, int n) throws SQLException {
        try (PreparedStatement insert = transaction.prepareStatement(INSERT_ORDER)) {
            insert.setLong(1, n);
            insert.executeUpdate();
        }
    }

    /** Makes the contender that the run names. A peer's class is on its own class path only. */
    <T> T contender(Class<T> role) throws ReflectiveOperationException {
        Class<?> type = Class.forName(Rig.class.getPackageName() + "." + settings.text("contender"));
        return role.cast(type.getDeclaredConstructor(Rig.class).newInstance(this));
    }

    @Override
    public void close() throws Exception {
        try (observer;
                pool;
                queues) {
            queues.delete();
        }
    }
}
