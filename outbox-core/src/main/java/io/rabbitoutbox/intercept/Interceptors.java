package io.rabbitoutbox.intercept;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.micrometer.observation.ObservationRegistry;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.store.Interception;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs work inside a store's interceptors, of which tracing is the outermost. */
public final class Interceptors {
    /** Checks and writes messages. */
    public interface Insert {
        void run(List<Message> messages) throws SQLException;
    }

    private interface Method {
        void call(Interceptor interceptor, Interceptor.Handling handling) throws Exception;
    }

    /** What each interceptor of a transaction or a handler is told. */
    private record Subject(
            String subscription,
            List<Message> messages,
            @Nullable Connection connection) {}

    private final List<Interceptor> all = new ArrayList<>();
    private final Set<String> passedHeaders;

    public Interceptors(StorePorts store) {
        Interception given = store.interception();
        if (!given.observations().equals(ObservationRegistry.NOOP)) {
            all.add(new Tracing(given.observations(), store.name()));
        }
        all.addAll(given.interceptors());
        passedHeaders = given.passedHeaders();
    }

    public void aroundEnqueue(List<Message> messages, Insert insert) throws SQLException {
        enqueueFrom(0, messages, insert);
    }

    public void aroundTransaction(String subscription, List<Message> messages, Step<Exception> transaction)
            throws Exception {
        handleFrom(0, Interceptor::aroundTransaction, new Subject(subscription, messages, null), transaction);
    }

    public void aroundHandler(
            String subscription, List<Message> messages, @Nullable Connection connection, Step<Exception> handler)
            throws Exception {
        handleFrom(0, Interceptor::aroundHandler, new Subject(subscription, messages, connection), handler);
    }

    private void enqueueFrom(int index, List<Message> messages, Insert insert) throws SQLException {
        if (index == all.size()) {
            insert.run(messages);
            return;
        }
        InterceptorCall<SQLException> call = new InterceptorCall<>(all.get(index));
        call.run(() -> all.get(index).aroundEnqueue(new Interceptor.Enqueueing() {
            @Override
            public List<Message> messages() {
                return messages;
            }

            @Override
            public void proceed(UnaryOperator<Message> change) throws SQLException {
                call.proceed(() -> enqueueFrom(
                        index + 1,
                        messages.stream()
                                .map(message -> requireNonNull(change.apply(message), "the changed message"))
                                .toList(),
                        insert));
            }
        }));
    }

    private void handleFrom(int index, Method method, Subject subject, Step<Exception> work) throws Exception {
        if (index == all.size()) {
            work.run();
            return;
        }
        InterceptorCall<Exception> call = new InterceptorCall<>(all.get(index));
        call.run(() -> method.call(all.get(index), new Interceptor.Handling() {
            @Override
            public String subscription() {
                return subject.subscription;
            }

            @Override
            public List<Message> messages() {
                return subject.messages;
            }

            @Override
            public @Nullable String header(String name) {
                return passedHeader(subject.messages.get(0), name);
            }

            @Override
            public @Nullable Connection connection() {
                return subject.connection;
            }

            @Override
            public void proceed() throws Exception {
                call.proceed(() -> handleFrom(index + 1, method, subject, work));
            }
        }));
    }

    private @Nullable String passedHeader(Message message, String name) {
        if (!passedHeaders.contains(name)) {
            throw new OutboxException("The store does not pass the header " + Text.quote(name)
                    + ", so a batch could mix its values. Name it in passHeaders, or in Spring outbox.pass-headers.");
        }
        Object value = message.headers().get(name);
        return value instanceof byte[] bytes ? new String(bytes, UTF_8) : Objects.toString(value, null);
    }
}
