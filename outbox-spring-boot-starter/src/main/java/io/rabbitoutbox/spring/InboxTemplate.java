package io.rabbitoutbox.spring;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.spring.transaction.OpenTransaction;
import io.rabbitoutbox.spring.transaction.OutboxDataSource;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.RequestRefused;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Inbox} for Spring's transactions: it drops duplicates inside a {@code @RabbitListener} or a controller that
 * you already have. It refuses the same transactions as {@link OutboxTemplate}, and is thread-safe.
 */
public class InboxTemplate implements AutoCloseable {
    /** A call of an inbox, which says when it starts the work. */
    private interface Use<T, E extends Exception> {
        T run(Inbox inbox, Connection transaction, Runnable workStarts) throws SQLException, E;
    }

    /** Sorts the fields of any JSON, since the order of a map or of a class's getters can differ between instances. */
    private static final JsonMapper SORTING = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .build();

    private final Store store;
    private final OutboxDataSource dataSource;
    private final @Nullable Duration retention;
    private final JsonCodecs json;
    private final Map<String, Inbox> inboxes = new ConcurrentHashMap<>();
    private final Map<Class<?>, Codec<?>> codecs = new ConcurrentHashMap<>();

    /** The inboxes in a store, whose tables are in the given DataSource. Null is the default retention. */
    public InboxTemplate(Store store, DataSource dataSource, @Nullable Duration retention) {
        this(store, dataSource, retention, Codec::json);
    }

    /** The same, with the application's JSON for requests and results. */
    public InboxTemplate(Store store, DataSource dataSource, @Nullable Duration retention, JsonCodecs json) {
        this.store = store;
        this.dataSource = new OutboxDataSource(dataSource);
        this.retention = retention;
        this.json = json;
    }

    /**
     * Records the id in the current transaction and runs the work, unless the id is recorded already. If the work throws,
     * the transaction can only roll back.
     *
     * @param name a constant, as for {@link Inbox#of}
     * @return false for a duplicate, whose work was not run
     */
    public <E extends Exception> boolean runOnce(String name, String id, Inbox.Work<E> work) throws E {
        return this.<Boolean, E>use(
                name,
                (inbox, transaction, workStarts) -> inbox.<E>runOnce(transaction, id, () -> {
                    workStarts.run();
                    work.run();
                }));
    }

    /**
     * Like {@link Inbox#runOnce(Connection, String, String, byte[], Codec, Inbox.Call)}, in the current transaction.
     * Requests are the same if their JSON is, in any order of its fields, and the result is kept as JSON. If the work
     * throws, the transaction can only roll back.
     *
     * @param name a constant for the operation, as for {@link Inbox#of}
     * @throws RequestRefused if the key is missing or another request's, or its request is still running
     */
    public <T, E extends Exception> T runOnce(
            String name,
            String client,
            @Nullable String key,
            Object request,
            Class<T> resultType,
            Inbox.Call<T, E> work)
            throws E {
        byte[] json = encode(request.getClass(), request);
        return this.<T, E>use(
                name,
                (inbox, transaction, workStarts) ->
                        inbox.<T, E>runOnce(transaction, client, key, json, codec(resultType), () -> {
                            workStarts.run();
                            return work.call();
                        }));
    }

    /** Stops purging old ids. */
    @Override
    public void close() {
        inboxes.values().forEach(Inbox::close);
    }

    private <T, E extends Exception> T use(String name, Use<T, E> use) throws E {
        Connection transaction = dataSource.transaction();
        OpenTransaction open = requireNonNull(OpenTransaction.current());
        Inbox inbox = inboxes.computeIfAbsent(
                name, absent -> retention == null ? Inbox.of(name, store) : Inbox.of(name, store, retention));
        AtomicBoolean started = new AtomicBoolean();
        try {
            try {
                return use.run(inbox, transaction, () -> started.set(true));
            } catch (Throwable e) {
                if (started.get()) {
                    // Spring commits after a checked exception, which would keep part of work that will run again.
                    open.refuseCommit(e);
                }
                throw e;
            }
        } catch (SQLException e) {
            throw OutboxDataSource.translate("Recording a message id", e);
        }
    }

    private <T> byte[] encode(Class<T> type, Object request) {
        try {
            return SORTING.writeValueAsBytes(SORTING.readValue(codec(type).encode(type.cast(request)), Object.class));
        } catch (IOException e) {
            throw new IllegalArgumentException("The request cannot be written as JSON", e);
        }
    }

    /** Each codec has its own copy of the mapper, which is slow to make. */
    @SuppressWarnings("unchecked") // It was made for that class.
    private <T> Codec<T> codec(Class<T> type) {
        return (Codec<T>) codecs.computeIfAbsent(type, absent -> json.of(type));
    }
}
