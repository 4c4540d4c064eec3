package io.rabbitoutbox.jdbc.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.jdbc.Diagnostics;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.admin.Timetable;
import io.rabbitoutbox.monitor.MonitorPort;
import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.ParkingPort.Batch;
import io.rabbitoutbox.parking.ParkingPort.Remaining;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.HoldStore.Claimed;
import io.rabbitoutbox.spi.store.HoldStore.Retry;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.InboxStore.Claim;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.spi.store.LeaseStore.Partition;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.ParkingStore;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.RelayStore.Changes;
import io.rabbitoutbox.spi.store.RelayStore.HoldState;
import io.rabbitoutbox.spi.store.RelayStore.NewHold;
import io.rabbitoutbox.spi.store.RelayStore.Park;
import io.rabbitoutbox.spi.store.RelayStore.Range;
import io.rabbitoutbox.spi.store.RelayStore.Row;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** The store under test, and the rows that the parts of the contract start from. */
interface Fixture {
    /** More than most batches of rows have, and than a list has on MySQL. */
    int MANY = 520;
    /** For the operations that work on a thousand rows at a time. */
    int OVER_A_THOUSAND = 1010;
    /** More than a list has on any database. */
    int LONG_LIST = 10_100;
    /** A limit that no test reaches. */
    int ALL = 100_000;

    int LANE = 7;
    Duration HOUR = Duration.ofHours(1);
    /** How far a time may be off. It is less than any two time zones are apart. */
    Duration SLACK = Duration.ofMinutes(10);

    Subscriber BILLING = new Subscriber("billing", Duration.ofDays(1));
    Subscriber SHIPPING = new Subscriber("shipping", Duration.ofDays(1));
    Actor ALICE = Actor.named("alice").because("INC-7");
    Conditions ANY = new Conditions(Map.of());

    interface Work<T> {
        T run(Connection transaction) throws SQLException;
    }

    StorePorts ports();

    DataSource pool();

    default RelayStore relay() {
        return ports().relay();
    }

    default LeaseStore leases() {
        return ports().leases();
    }

    default InboxStore inbox() {
        return ports().inbox();
    }

    default HoldStore holds() {
        return ports().holds();
    }

    default ParkingStore parking() {
        return ports().parking();
    }

    default MonitorPort monitor() {
        return ports().monitor();
    }

    default Diagnostics diagnostics() {
        return ports().port(Diagnostics.class);
    }

    default Timetable timetable() {
        return ports().port(Timetable.class);
    }

    default <T> List<T> times(int count, IntFunction<T> element) {
        return IntStream.range(0, count).mapToObj(element).toList();
    }

    default <T> List<T> first(int count, List<T> all) {
        return all.subList(0, Math.min(count, all.size()));
    }

    /** The ids after so many that no row has that they end up in a later statement. */
    default List<Long> inLongList(List<Long> ids) {
        return Stream.concat(LongStream.range(-LONG_LIST, 0).boxed(), ids.stream())
                .toList();
    }

    default String id(int n) {
        return "m-" + (10_000 + n);
    }

    default String key(int n) {
        return "k-" + (10_000 + n);
    }

    default List<String> ids(int count) {
        return times(count, this::id);
    }

    default List<String> keys(int count) {
        return times(count, this::key);
    }

    /** A message with a key of its own, whose payload is its id. */
    default Message message(int n) {
        return Message.to("orders", "created", id(n).getBytes(UTF_8))
                .withId(id(n))
                .withOrderingKey(key(n));
    }

    /** A message with every property, and text and bytes that a careless statement would change. */
    default Message awkwardMessage(int payloadBytes) {
        byte[] payload = new byte[payloadBytes];
        new Random(1).nextBytes(payload);
        String text = "\u00c4'\"\\?:a{now}\ud83d\udc07 ";
        return Message.to("orders", text, payload)
                .withId(text)
                .withOrderingKey(text)
                .withHeaders(Map.of("text", text, "number", 7L, "list", List.of(true, 1.5)))
                .withContentType("a/b")
                .withContentEncoding("gzip")
                .withType("type")
                .withCorrelationId("c")
                .withReplyTo("r")
                .withAppId("a")
                .withUserId("u")
                .withTimestamp(Instant.ofEpochSecond(1_700_000_000))
                .withPriority(3)
                .withTimeToLive(HOUR)
                .withPersistent(false);
    }

    default void assertSameMessage(Message actual, Message expected) {
        assertThat(properties(actual)).isEqualTo(properties(expected));
        assertThat(Arrays.mismatch(actual.payload(), expected.payload()))
                .as("the first byte that differs")
                .isEqualTo(-1);
    }

    private List<Object> properties(Message m) {
        return Arrays.asList(
                m.exchange(),
                m.routingKey(),
                m.id(),
                m.orderingKey(),
                m.headers(),
                m.contentType(),
                m.contentEncoding(),
                m.type(),
                m.correlationId(),
                m.replyTo(),
                m.appId(),
                m.userId(),
                m.timestamp(),
                m.priority(),
                m.timeToLive(),
                m.persistent());
    }

    default void assertFromNow(Instant actual, Duration expected) {
        assertThat(actual).isCloseTo(Instant.now().plus(expected), within(SLACK));
    }

    default Received received(Message message) {
        return new Received(message, message.id(), message.orderingKey());
    }

    default Parked failure(Subscriber subscriber, Message message) {
        return new Parked(
                subscriber, received(message), ParkCause.EXHAUSTED, 3, "Order " + message.id() + " is unknown");
    }

    default <T> T commit(Work<T> work) {
        try (Connection connection = pool().getConnection()) {
            connection.setAutoCommit(false);
            T result = work.run(connection);
            connection.commit();
            return result;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    default int update(String sql) {
        return commit(connection -> {
            try (Statement statement = connection.createStatement()) {
                return statement.executeUpdate(sql);
            }
        });
    }

    default long rows(String table) {
        return commit(connection -> {
            try (Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery("SELECT COUNT(*) FROM " + table)) {
                row.next();
                return row.getLong(1);
            }
        });
    }

    default void insert(Connection transaction, List<Message> messages) throws SQLException {
        ports().outbox()
                .insert(
                        transaction,
                        messages.stream()
                                .map(message -> new Outgoing(message, null))
                                .toList());
    }

    /** Commits the messages, and returns the ids of all rows in the outbox. */
    default List<Long> enqueue(int count, IntFunction<Message> message) {
        commit(connection -> {
            insert(connection, times(count, message));
            return count;
        });
        return timetable().outboxIds();
    }

    default List<Long> enqueue(int count) {
        return enqueue(count, this::message);
    }

    /** Takes the only partition. */
    default Lease lease() {
        return lease(1, 0);
    }

    default Lease lease(int partitions, int number) {
        leases().repartition(partitions);
        LeaseStore.View view = leases().view();
        Partition partition = view.partitions().get(number);
        assertThat(leases().assign(partition, "relay")).isTrue();
        return new Lease("relay", partitions, Map.of(number, partition.epoch() + 1), view.serverRun());
    }

    default List<Row> fresh(Lease lease) {
        return relay().fresh(lease, List.of(new Range(1, Long.MAX_VALUE)), List.of(), ALL);
    }

    default Message decoded(RelayStore.Content content) {
        return content.decode(Integer.MAX_VALUE).message();
    }

    default List<String> messageIds(List<Row> rows) {
        return rows.stream().map(row -> decoded(row.content()).id()).toList();
    }

    default void record(Lease lease, Consumer<Changes> fill) {
        Changes changes = new Changes();
        fill.accept(changes);
        assertThat(relay().record(lease, changes)).isTrue();
    }

    /** Puts each fresh row in a hold that has the row's id. Without a due time, the row is parked. */
    default void holdEachFreshRow(Lease lease, Duration dueIn) {
        record(
                lease,
                changes -> fresh(lease).forEach(row -> {
                    changes.created().add(new NewHold(row.id(), row.orderingKey(), row.slot()));
                    changes.joining().put(row.id(), List.of(row.id()));
                    changes.states().add(new HoldState(row.id(), LANE, dueIn, row.id(), 2, "no route"));
                    if (dueIn == null) {
                        changes.parked().add(new Park(row.id(), row.id(), ParkCause.RETURNED, 2, "no route"));
                    }
                }));
    }

    /** Makes billing hold the key of the first message, with this many later messages behind it. */
    default void holdKey(int behind, Duration dueIn) {
        holds().retry(BILLING, received(message(0)), new Retry(dueIn, 1, "failed"));
        assertThat(holds().join(
                                BILLING,
                                key(0),
                                times(behind, n -> received(message(n + 1).withOrderingKey(key(0))))))
                .isTrue();
    }

    default List<Claimed> claimDue(Subscriber subscriber) {
        return holds().claim(subscriber, Instant.EPOCH, ALL, HOUR);
    }

    default List<String> heldIds(Claimed claim) {
        return holds().read(claim).stream().map(held -> held.received().id()).toList();
    }

    /** Parks messages of billing that hold no key, and returns the whole table. */
    default List<ParkedMessage> park(int count) {
        if (count > 0) {
            parking().park(times(count, n -> failure(BILLING, message(n))));
        }
        return parked();
    }

    default List<ParkedMessage> parked() {
        return parking().list(ANY, 0, ALL);
    }

    /** Does what a relay that keeps its messages for so long does with all fresh rows, once they are confirmed. */
    default void sendAndKeep(Duration retention) {
        Lease lease = lease();
        JdbcStore.builder(pool())
                .keepSent(retention)
                .build()
                .ports()
                .relay()
                .delete(lease, timetable().outboxIds());
    }

    /** Replays all that is parked, batch by batch, and returns how many. */
    default int replayAll() {
        return inBatches(Long.MAX_VALUE, messages -> parking().replay(messages, false));
    }

    default int inBatches(long upToId, Function<Remaining, Batch> next) {
        Remaining all = new Remaining(ANY, 0, upToId, ALICE, 0);
        int done = 0;
        for (Batch batch = next.apply(all); batch.lastId() != 0; batch = next.apply(all.after(batch))) {
            done += batch.done();
        }
        return done;
    }

    /** Commits the ids as a handler's transaction does. */
    default Claim handle(Subscriber subscriber, List<String> ids, List<String> keys) throws Exception {
        List<Claim> claims = new ArrayList<>();
        inbox().transact(transaction -> claims.add(transaction.claim(subscriber, ids, keys)));
        return claims.get(0);
    }

    default Set<String> unhandled(Subscriber subscriber, List<String> ids) {
        return inbox().look(subscriber, ids, List.of()).fresh();
    }

    /** Compares in linear time, where AssertJ's comparisons of collections take quadratic time. */
    default void assertSet(Set<String> actual, List<String> expected) {
        assertThat(actual).isEqualTo(Set.copyOf(expected));
    }
}
