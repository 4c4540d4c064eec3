package io.rabbitoutbox.systemtests.support;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;

/** Connections whose calls a test can see, change or fail. */
public final class Watched {
    /** Told of a call to a connection once it has returned. */
    public interface Watcher {
        void called(String method) throws SQLException;
    }

    private Watched() {}

    public static DataSource pool(DataSource pool, UnaryOperator<String> prepared, Watcher watcher) {
        return (DataSource) Proxy.newProxyInstance(
                Watched.class.getClassLoader(),
                new Class<?>[] {DataSource.class},
                (proxy, method, arguments) -> connection(pool.getConnection(), prepared, watcher));
    }

    private static Connection connection(Connection connection, UnaryOperator<String> prepared, Watcher watcher) {
        return (Connection) Proxy.newProxyInstance(
                Watched.class.getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("prepareStatement")) {
                        arguments[0] = prepared.apply((String) arguments[0]);
                    }
                    try {
                        Object result = method.invoke(connection, arguments);
                        watcher.called(method.getName());
                        return result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
