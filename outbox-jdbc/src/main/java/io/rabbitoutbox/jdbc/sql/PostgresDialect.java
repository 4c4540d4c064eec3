package io.rabbitoutbox.jdbc.sql;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jdbi.v3.core.Handle;

/** PostgreSQL. It keeps no session state, so it works behind a pooler in transaction mode. */
public final class PostgresDialect extends Dialect {
    PostgresDialect(Tables tables) {
        super("postgresql", tables);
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
    Restore begin(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        plain("transaction.begin").execute(connection);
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
