package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jdbi.v3.core.ConnectionFactory;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Handles;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.argument.Argument;
import org.jdbi.v3.core.statement.PreparedBatch;
import org.jdbi.v3.core.statement.Query;
import org.jdbi.v3.core.statement.SqlStatement;
import org.jdbi.v3.core.statement.SqlStatements;
import org.jdbi.v3.core.statement.StatementExceptions;
import org.jdbi.v3.core.statement.Update;
import org.jspecify.annotations.Nullable;

/** Jdbi on one borrowed connection, with the dialect's SQL marks and its ways with text, time and lists. */
final class Session implements AutoCloseable {
    /** Reads one row. */
    interface Reader<T> {
        T read(Columns row) throws SQLException;
    }

    private static final ThreadLocal<Connection> OPENING = new ThreadLocal<>();

    /** Shared for its caches. Its handles wrap a connection that {@link Database} opens, manages and closes. */
    private static final Jdbi JDBI = Jdbi.create(new ConnectionFactory() {
                @Override
                public Connection openConnection() {
                    return requireNonNull(OPENING.get());
                }

                @Override
                public void closeConnection(Connection connection) {}
            })
            .configure(Handles.class, handles -> handles.setForceEndTransactions(false))
            // Its messages would otherwise quote the bound values.
            .configure(
                    StatementExceptions.class,
                    errors -> errors.setMessageRendering(StatementExceptions.MessageRendering.NONE))
            .configure(SqlStatements.class, statements -> statements.setUnusedBindingAllowed(true));

    private final Connection connection;
    private final Dialect dialect;
    private final boolean inTransaction;
    private @Nullable Handle opened;

    Session(Connection connection, Dialect dialect, boolean inTransaction) {
        this.connection = connection;
        this.dialect = dialect;
        this.inTransaction = inTransaction;
    }

    static Argument argument(Dialect dialect, @Nullable Object value) {
        return (position, statement, context) -> dialect.bind(statement, position, value);
    }

    Connection connection() {
        return connection;
    }

    Dialect dialect() {
        return dialect;
    }

    Bound query(String sql) {
        return query(sql, null);
    }

    Bound query(FirstRows rows) {
        return dialect.locksPastLimit()
                ? query(rows.lockingUpToScouted(), query(rows.scouting()))
                : query(rows.locking());
    }

    private Bound query(String sql, @Nullable Bound scout) {
        return new Bound(
                handle().createQuery((inTransaction ? "" : dialect.queryPreamble()) + dialect.sql(sql)), scout);
    }

    Bound update(String sql) {
        return new Bound(handle().createUpdate(dialect.sql(sql)), null);
    }

    /** Runs a statement once for each item, whose values fill its question marks, in few round trips. */
    <T> void batch(String sql, Collection<T> items, Function<T, List<? extends @Nullable Object>> values) {
        if (items.isEmpty()) {
            return;
        }
        try (PreparedBatch batch = handle().prepareBatch(dialect.sql(sql))) {
            for (T item : items) {
                int position = 0;
                for (Object value : values.apply(item)) {
                    batch.bind(position++, argument(dialect, value));
                }
                batch.add();
            }
            batch.execute();
        }
    }

    /** Runs work on parts of a list that are short enough for one statement, and on none if it is empty. */
    <T> void inParts(List<T> values, Consumer<List<T>> work) {
        for (int from = 0; from < values.size(); from += dialect.maxList()) {
            work.accept(values.subList(from, Math.min(values.size(), from + dialect.maxList())));
        }
    }

    /** Runs a statement for the ids, which it has as <code>{in :ids}</code>. */
    void updateIds(String sql, List<Long> ids) {
        inParts(ids, part -> update(sql).list("ids", part).execute());
    }

    /** Returns how many of the rows existed. */
    int delete(String table, List<Long> ids) {
        return ids.isEmpty() ? 0 : update(dialect.deleteByIds(table)).ids(ids).execute();
    }

    @Override
    public void close() {
        if (opened != null) {
            opened.close();
        }
    }

    /** Opened at its first use, since the relay's polls do without. */
    private Handle handle() {
        if (opened == null) {
            OPENING.set(connection);
            try {
                opened = JDBI.open();
            } finally {
                OPENING.remove();
            }
        }
        return opened;
    }

    /** A statement with its parameters. */
    final class Bound {
        private final SqlStatement<?> statement;

        private final @Nullable Bound scout;

        private Bound(SqlStatement<?> statement, @Nullable Bound scout) {
            this.statement = statement;
            this.scout = scout;
        }

        Bound bind(String name, @Nullable Object value) {
            if (scout != null) {
                scout.bind(name, value);
            }
            statement.bind(name, argument(dialect, value instanceof Duration time ? Dialect.micros(time) : value));
            return this;
        }

        Bound list(String name, List<?> values) {
            if (scout != null) {
                scout.list(name, values);
            }
            dialect.bindList(statement, name, values);
            return this;
        }

        private Bound ids(List<Long> ids) {
            dialect.bindIds(statement, ids);
            return this;
        }

        int execute() {
            return ((Update) statement).execute();
        }

        /** Runs an insert and returns the generated id. */
        long insert() {
            return ((Update) statement)
                    .executeAndReturnGeneratedKeys("id")
                    .mapTo(Long.class)
                    .one();
        }

        <T> List<T> read(Reader<T> reader) {
            if (scout != null) {
                List<Object> found = scout.read(Columns::value);
                if (found.isEmpty()) {
                    return List.of();
                }
                bind("scouted", found.get(found.size() - 1));
            }
            return ((Query) statement).execute((executed, context) -> {
                try (context) {
                    PreparedStatement results = executed.get();
                    if (!inTransaction && !dialect.queryPreamble().isEmpty()) {
                        results.getMoreResults();
                    }
                    return Columns.readAll(results.getResultSet(), dialect, reader);
                }
            });
        }

        <T> Optional<T> first(Reader<T> reader) {
            return read(reader).stream().findFirst();
        }
    }
}
