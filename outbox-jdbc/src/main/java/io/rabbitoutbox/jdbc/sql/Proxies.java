package io.rabbitoutbox.jdbc.sql;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Dynamic proxies for JDBC's wide interfaces. */
public final class Proxies {
    /** Like InvocationHandler, with its nullness spelled out. */
    public interface Calls {
        @Nullable
        Object call(Object proxy, Method method, @Nullable Object @Nullable [] arguments) throws Throwable;
    }

    private Proxies() {}

    public static <T> T of(Class<T> type, Calls calls) {
        return type.cast(Proxy.newProxyInstance(Proxies.class.getClassLoader(), new Class<?>[] {type}, calls::call));
    }

    /** The connection, with the named methods doing nothing. */
    public static Connection ignoring(Connection connection, Set<String> methods) {
        return of(
                Connection.class,
                (proxy, method, arguments) ->
                        methods.contains(method.getName()) ? null : call(connection, method, arguments));
    }

    public static @Nullable Object call(Object target, Method method, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw requireNonNullElse(e.getCause(), e);
        }
    }
}
