package io.rabbitoutbox.jdbc.sql;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jdbi.v3.core.Handle;

/** PostgreSQL. It keeps no session state, so it works behind a pooler in transaction mode. */
public final class PostgresDialect extends Dialect {
    private final List<Object> pin;

    PostgresDialect(Tables tables) {
        super("postgresql", tables);
        this.pin = List.of();
    }

    private PostgresDialect(PostgresDialect original, List<Object> pin) {
        super(original);
        this.pin = pin;
    }

    /**
     * A dialect whose plain statements run in this session, and leave the rest of the transaction in its own.
     *
     * @param afterCommitToo whether the commit is to leave the connection in this session
     */
    public PostgresDialect pinnedTo(Session session, boolean afterCommitToo) {
        String role = requireNonNull(session.role());
        String path = requireNonNull(session.place());
        return new PostgresDialect(this, List.of(role, role, !afterCommitToo, path, path, !afterCommitToo));
    }

    /** The session that the rows of session.read stand for. */
    public static Session sessionOf(List<String> found) {
        return new Session(found.get(0), found.get(1));
    }

    @Override
    List<Object> pin() {
        return pin;
    }

    @Override
    Session session(Connection connection) throws SQLException {
        return sessionOf(plain("session.read").read(connection, row -> row.text("found")));
    }

    @Override
    void enter(Connection connection, Session session) throws SQLException {
        plain("session.enter", requireNonNull(session.role()), requireNonNull(session.place()))
                .execute(connection);
    }

    /** Here an error leaves no transaction usable. */
    @Override
    public boolean hasJustCaused(Connection connection, Throwable failure) {
        return false;
    }

    @Override
    void check(Connection connection) throws SQLException {
        record Server(String version, String encoding) {}
        Server server = plain("server.settings")
                .read(connection, row -> new Server(row.text("version"), row.text("encoding")))
                .get(0);
        SupportedServers.require("PostgreSQL", server.version, "13");
        // SQL_ASCII stores the bytes as they come.
        if (!Set.of("UTF8", "SQL_ASCII").contains(server.encoding)) {
            throw SupportedServers.unsupported(
                    "This database has the encoding " + server.encoding
                            + ", so one foreign character in a message's id or error could stop its subscription.",
                    "Use a database with the encoding UTF8.");
        }
    }

    @Override
    Restore begin(Connection connection, boolean shortLockTimeout) throws SQLException {
        connection.setAutoCommit(false);
        plain(shortLockTimeout ? "transaction.begin_with_lock_timeout" : "transaction.begin")
                .execute(connection);
        return () -> {};
    }

    /** This is one transaction that Flyway cannot end, so that its session settings and locks stay on one backend. */
    @Override
    public void exclusively(Connection connection, Exclusive work) throws SQLException {
        connection.setAutoCommit(false);
        plain("migration.lock").execute(connection);
        work.run(Proxies.ignoring(connection, Set.of("commit", "setAutoCommit")));
        connection.commit();
    }

    @Override
    public long nextId(Handle handle, String table) {
        return handle.createQuery("ids.readable_sequence " + table)
                .mapTo(String.class)
                .findOne()
                .map(sequence -> handle.createQuery("ids.next")
                        .define("sequence", sequence)
                        .mapTo(long.class)
                        .one())
                .orElse(Long.MAX_VALUE);
    }
}
