package io.rabbitoutbox.jdbc.inbox;

import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.runtime.Errors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a pooled connection away from a thread that may be in a statement on it. Closing the socket is not enough, since
 * a server keeps a transaction's locks until its statement ends. A framework's statements are not known here, so this
 * asks the drivers by their own methods. MariaDB's driver ends the statement by itself.
 */
final class ConnectionAbort {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox");

    private interface Step {
        void run() throws Exception;
    }

    private ConnectionAbort() {}

    static void run(Connection pooled, Database database) {
        AtomicReference<@Nullable Object> mysqlId = new AtomicReference<>();
        attempt(() -> callDriver(pooled, "org.postgresql.PGConnection", "cancelQuery"));
        attempt(() -> mysqlId.set(callDriver(pooled, "com.mysql.cj.MysqlConnection", "getId")));
        attempt(() -> Database.abort(pooled));
        // H2 ignores an abort.
        attempt(() -> callDriver(pooled, "org.h2.jdbc.JdbcConnection", "close"));
        // This fails, which tells the pool to discard the connection.
        attempt(pooled::rollback);
        attempt(() -> evictFromHikari(pooled, database.dataSource()));
        attempt(pooled::close);
        if (mysqlId.get() instanceof Long id) {
            attempt(() -> database.borrow((other, dialect) ->
                    dialect.plain("statement.kill").define("id", id).execute(other)));
        }
    }

    /** Does nothing unless the connection is that driver's, and is still lent out. */
    private static @Nullable Object callDriver(Connection pooled, String type, String method)
            throws ReflectiveOperationException, SQLException {
        Class<?> driver = Class.forName(
                type, false, pooled.unwrap(Connection.class).getClass().getClassLoader());
        return !pooled.isClosed() && pooled.isWrapperFor(driver)
                ? driver.getMethod(method).invoke(pooled.unwrap(driver))
                : null;
    }

    /** HikariCP does not know H2's error for a closed connection, and would lend it out again. */
    private static void evictFromHikari(Connection pooled, DataSource pool)
            throws ReflectiveOperationException, SQLException {
        Class<?> hikari = Class.forName(
                "com.zaxxer.hikari.HikariDataSource", false, pooled.getClass().getClassLoader());
        hikari.getMethod("evictConnection", Connection.class).invoke(pool.unwrap(hikari), pooled);
    }

    private static void attempt(Step step) {
        try {
            step.run();
        } catch (Exception e) {
            LOG.debug("A step in ending a handler's connection failed: {}", Errors.summary(e));
        }
    }
}
