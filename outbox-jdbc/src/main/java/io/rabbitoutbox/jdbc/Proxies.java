package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Dynamic proxies for JDBC's wide interfaces. */
final class Proxies {
    /** Like InvocationHandler, with its nullness spelled out. */
    interface Calls {
        @Nullable
        Object call(Object proxy, Method method, @Nullable Object @Nullable [] arguments) throws Throwable;
    }

    private Proxies() {}

    static <T> T of(Class<T> type, Calls calls) {
        return type.cast(Proxy.newProxyInstance(Proxies.class.getClassLoader(), new Class<?>[] {type}, calls::call));
    }

    static @Nullable Object call(Object target, Method method, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw requireNonNullElse(e.getCause(), e);
        }
    }
}
