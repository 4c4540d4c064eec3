package io.rabbitoutbox.systemtests.support;

import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.jdbc.JdbcStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Map;
import javax.sql.DataSource;

/** Keeps the tenant of the message that a thread handles, as a service with tenants would. */
public final class Tenants implements Interceptor {
    private static final ThreadLocal<String> CURRENT = new ThreadLocal<>();

    public static String current() {
        return CURRENT.get();
    }

    @Override
    public void aroundTransaction(Handling handling) throws Exception {
        CURRENT.set(handling.header("tenant"));
        try {
            handling.proceed();
        } finally {
            CURRENT.remove();
        }
    }

    public JdbcStore.Builder store(DataSource pool) {
        return JdbcStore.builder(pool).passHeaders("tenant").interceptor(this);
    }

    /** Lends from the pool of the thread's tenant, and from the shared one if it has none. */
    public DataSource routing(DataSource shared, Map<String, DataSource> byTenant) {
        return (DataSource) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DataSource.class}, (proxy, method, values) -> {
                    DataSource pool = current() == null ? shared : byTenant.get(current());
                    if (pool == null) {
                        throw new IllegalStateException("No pool for " + current());
                    }
                    try {
                        return method.invoke(pool, values);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
