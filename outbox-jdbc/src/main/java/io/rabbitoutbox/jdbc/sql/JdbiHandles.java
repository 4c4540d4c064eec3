package io.rabbitoutbox.jdbc.sql;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import org.jdbi.v3.core.ConnectionFactory;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Handles;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.argument.ArgumentFactory;
import org.jdbi.v3.core.config.ConfigRegistry;
import org.jdbi.v3.core.statement.DefinedAttributeTemplateEngine;
import org.jdbi.v3.core.statement.SqlStatements;
import org.jdbi.v3.core.statement.StatementContext;
import org.jdbi.v3.core.statement.StatementCustomizer;
import org.jdbi.v3.core.statement.StatementExceptions;
import org.jdbi.v3.core.statement.TemplateEngine;

/** Opens Jdbi handles that take a statement's name in place of SQL, and that bind and read values as the dialect does. */
final class JdbiHandles {
    private static final String DIALECT = "dialect";
    private static final String AUTO_COMMIT = "autoCommit";

    /** Jdbi's caches belong to one instance, which can get its connections only from a factory. */
    private static final ThreadLocal<Connection> OPENING = new ThreadLocal<>();

    private final Jdbi jdbi = Jdbi.create(new ConnectionFactory() {
        @Override
        public Connection openConnection() {
            return requireNonNull(OPENING.get());
        }

        @Override
        public void closeConnection(Connection connection) {}
    });

    JdbiHandles(Dialect dialect) {
        ArgumentFactory.Preparable arguments = (type, config) ->
                Optional.of(value -> (position, statement, context) -> dialect.bind(statement, position, value));
        jdbi.define(DIALECT, dialect)
                .setTemplateEngine(new NamedStatements(dialect.statements()))
                .addCustomizer(new SkipSettings())
                .registerArgument(arguments)
                .registerColumnMapper(String.class, (row, column, context) -> dialect.text(row, column))
                .registerColumnMapper(Instant.class, (row, column, context) -> dialect.time(row, column))
                .configure(SqlStatements.class, statements -> statements.setUnusedBindingAllowed(true))
                .configure(Handles.class, handles -> handles.setForceEndTransactions(false))
                // Its messages would otherwise quote the bound values, which include payloads.
                .configure(
                        StatementExceptions.class,
                        errors -> errors.setMessageRendering(StatementExceptions.MessageRendering.NONE));
    }

    static Dialect dialect(ConfigRegistry config) {
        return (Dialect) config.get(SqlStatements.class).getAttribute(DIALECT);
    }

    /** The handle leaves the connection and its transaction to the caller. */
    Handle open(Connection connection) throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        OPENING.set(connection);
        try {
            return jdbi.open().define(AUTO_COMMIT, autoCommit);
        } finally {
            OPENING.remove();
        }
    }

    /** Looks a statement up by name. Outside a transaction, it puts the planner's settings before a query. */
    private record NamedStatements(Statements statements) implements TemplateEngine {
        @Override
        public String render(String name, StatementContext context) {
            return parse(name, context.getConfig()).orElseThrow().apply(context);
        }

        @Override
        public Optional<Function<StatementContext, String>> parse(String name, ConfigRegistry config) {
            String sql = statements.get(name);
            String planner = statements.get("planner");
            boolean isQuery = sql.stripLeading().matches("(?s)\\(?SELECT.*") && !Statements.startsWithSettings(sql);
            String settings = !planner.isEmpty() && isQuery ? planner + ";\n" : "";
            return new DefinedAttributeTemplateEngine()
                    .parse(sql, config)
                    .map(defined -> context -> (Boolean.TRUE.equals(context.getAttribute(AUTO_COMMIT)) ? settings : "")
                            + defined.apply(context));
        }
    }

    /** Moves on from the result of the planner's settings to that of the query. */
    private static final class SkipSettings implements StatementCustomizer {
        @Override
        public void afterExecution(PreparedStatement statement, StatementContext context) throws SQLException {
            if (Statements.startsWithSettings(context.getRenderedSql())) {
                statement.getMoreResults();
            }
        }
    }
}
