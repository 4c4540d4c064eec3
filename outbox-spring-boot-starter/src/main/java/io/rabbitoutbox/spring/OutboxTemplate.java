package io.rabbitoutbox.spring;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Wakeups;
import io.rabbitoutbox.spring.transaction.OpenTransaction;
import io.rabbitoutbox.spring.transaction.OutboxDataSource;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.dao.DataAccessException;
import org.springframework.util.function.SingletonSupplier;

/**
 * The {@link Outbox} for Spring's transactions, whether they use JdbcTemplate, JPA, Jdbi or jOOQ. It wakes the relay as
 * soon as they commit, and is thread-safe.
 *
 * <p>Its methods throw {@link IllegalStateException} when there is no transaction, or it is read-only, on
 * another DataSource, or has committed already. SQL failures become {@link DataAccessException}s.
 */
public class OutboxTemplate {
    private final Outbox outbox;
    private final Supplier<Outbox> withTypes;
    private final Wakeups wakeups;
    private final OutboxDataSource dataSource;

    /** The outbox in a store, whose tables are in the given DataSource. It takes messages, but no bare events. */
    public OutboxTemplate(Store store, DataSource dataSource) {
        this(store, dataSource, Stream::empty);
    }

    /**
     * The same, for the events of some types too. They are asked for at the first event, since the class that declares
     * them may itself need this bean. Those whose codec has no payload class are left out.
     */
    public OutboxTemplate(Store store, DataSource dataSource, Supplier<Stream<MessageType<?>>> types) {
        this.outbox = Outbox.of(store);
        this.withTypes = SingletonSupplier.of(() -> Outbox.of(store)
                .withTypes(types.get()
                        .filter(type -> type.codec().payloadClass() != null)
                        .toArray(MessageType<?>[]::new)));
        this.wakeups = store.port(StorePorts.class).wakeups();
        this.dataSource = new OutboxDataSource(dataSource);
    }

    /** Like {@link Outbox#enqueue(Connection, Object)}, in the current transaction and by the {@link MessageType} beans. */
    public String enqueue(Object event) {
        return enqueue(withTypes.get().message(event));
    }

    /** Like {@link Outbox#enqueue(Connection, Message)}, in the current transaction. */
    public String enqueue(Message message) {
        return enqueue(List.of(message)).get(0);
    }

    /** Like {@link Outbox#enqueue(Connection, List)}, in the current transaction. */
    public List<String> enqueue(List<Message> messages) {
        try {
            List<String> ids = outbox.enqueue(dataSource.transaction(), messages);
            requireNonNull(OpenTransaction.current()).wakeAfterCommit(wakeups);
            return ids;
        } catch (SQLException e) {
            throw OutboxDataSource.translate("Enqueueing", e);
        }
    }

    /** Like {@link Outbox#cancel}, in the current transaction. */
    public boolean cancel(String id) {
        try {
            return outbox.cancel(dataSource.transaction(), id);
        } catch (SQLException e) {
            throw OutboxDataSource.translate("Cancelling", e);
        }
    }
}
