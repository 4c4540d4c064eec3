package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Takes a safety mechanism away from outside the library, to show that a run notices. The SQL is PostgreSQL's. */
enum Sabotage {
    NONE,
    /** The relay takes every publish for confirmed without waiting for the broker. */
    NO_CONFIRMS,
    /** Every id goes into the inbox as a new one. */
    NO_INBOX("ALTER TABLE outbox_inbox DROP CONSTRAINT outbox_inbox_pkey"),
    /** The key still travels with a message, but the relay cannot see it and so has many of one key unconfirmed. */
    NO_KEY_RULE("""
            CREATE FUNCTION hide_key() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
              NEW.properties = NEW.properties::jsonb || jsonb_build_object('orderingKey', NEW.ordering_key);
              NEW.ordering_key = NULL;
              RETURN NEW;
            END $$;
            CREATE TRIGGER hide_key BEFORE INSERT ON outbox_message
              FOR EACH ROW WHEN (NEW.ordering_key IS NOT NULL) EXECUTE FUNCTION hide_key()""");

    private interface Call {
        Object run(Method method, Object[] arguments) throws ReflectiveOperationException;
    }

    private final String sql;

    Sabotage() {
        this("");
    }

    Sabotage(String sql) {
        this.sql = sql;
    }

    void alter(Books books) throws SQLException {
        if (!sql.isEmpty()) {
            books.execute(sql);
        }
    }

    Broker wrap(Broker broker) {
        return this != NO_CONFIRMS
                ? broker
                : proxy(
                        Broker.class,
                        (port, type) -> proxy(BrokerPorts.class, (method, arguments) -> {
                            Object result = method.invoke(broker.port(BrokerPorts.class), arguments);
                            return result instanceof Publisher publisher ? withoutConfirms(publisher) : result;
                        }));
    }

    @SuppressWarnings("unchecked") // The callback of Publisher.publish.
    private static Publisher withoutConfirms(Publisher publisher) {
        Executor confirms = Executors.newSingleThreadExecutor();
        return proxy(Publisher.class, (method, arguments) -> {
            if (!method.getName().equals("publish")) {
                return method.invoke(publisher, arguments);
            }
            Consumer<Outcome> callback = (Consumer<Outcome>) arguments[1];
            Consumer<Outcome> ignore = outcome -> {};
            method.invoke(publisher, arguments[0], ignore);
            confirms.execute(() -> callback.accept(new Outcome(Outcome.Kind.CONFIRMED, "", 0, 0)));
            return null;
        });
    }

    private static <T> T proxy(Class<T> type, Call call) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    try {
                        return call.run(method, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
