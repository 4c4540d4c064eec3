package io.rabbitoutbox.systemtests.bounded;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** A service for a JVM whose heap is smaller than its backlog, which piles up in turn at each stage. */
final class SmallHeapService {
    static final int MESSAGES = 36;
    private static final int BYTES = 4 << 20;

    private SmallHeapService() {}

    public static void main(String[] arguments) {
        try (HikariDataSource pool = SmallHeap.pool();
                Rabbit rabbit = SmallHeap.rabbit()) {
            run(pool, JdbcStore.of(pool), rabbit);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void run(DataSource pool, JdbcStore store, Rabbit rabbit) throws SQLException {
        MessageType<byte[]> type = MessageType.of(Exchange.fanout(Service.unique("x")), "large", Codec.bytes());
        WorkQueue failing = WorkQueue.classic(Service.unique("failing")).boundTo(type.exchange(), "");
        String ordered = Service.unique("ordered");
        rabbit.ports().declare(type.exchange());
        rabbit.ports().declare(WorkQueue.quorum(ordered).boundTo(type.exchange(), ""), true);
        try (Connection transaction = pool.getConnection()) {
            refusesHugeText(Outbox.of(store), transaction, type.message(new byte[0]));
            for (int n = 0; n < MESSAGES; n++) {
                Outbox.of(store)
                        .enqueue(
                                transaction,
                                type.message(payload(n)).withId("" + n).withOrderingKey("k" + n % 2));
            }
            transaction.commit();
        }
        try (Relay relay = Relay.builder(store, rabbit).declare(failing).build().start()) {
            Service.eventually().until(() -> Monitor.of(store).backlog().pending() == 0);
        }

        List<Integer> inOrder = new CopyOnWriteArrayList<>();
        try (Subscription subscription = Subscription.builder(ordered, store, rabbit)
                .ordered()
                .retryDelays()
                .on(type, (delivery, transaction) -> {
                    // Slower than the broker, so that deliveries pile up.
                    Thread.sleep(inOrder.size() < 2 ? 1000 : 0);
                    inOrder.add(number(delivery));
                })
                .build()
                .start()) {
            Service.eventually().until(() -> inOrder.size() >= MESSAGES);
        }
        assertThat(inOrder.stream().filter(n -> n % 2 == 0).toList()).isSorted().hasSize(MESSAGES / 2);

        AtomicBoolean broken = new AtomicBoolean(true);
        Set<Integer> replayed = ConcurrentHashMap.newKeySet();
        try (Subscription subscription = Subscription.builder("failing", store, rabbit)
                .queue(failing)
                .retryDelays(ofMillis(10))
                .on(type, (delivery, transaction) -> {
                    if (broken.get()) {
                        throw number(delivery) % 6 == 0 ? new IOException() : new PermanentFailure("broken");
                    }
                    replayed.add(number(delivery));
                })
                .build()
                .start()) {
            ParkedFilter own = ParkedFilter.all().withSubscription("failing");
            Service.eventually().until(() -> Parking.of(store).count(own) == MESSAGES);
            broken.set(false);
            Parking.of(store).replay(own);
            Service.eventually().until(() -> replayed.size() == MESSAGES);
        }
    }

    /** The heap has no room for a copy of this text. */
    private static void refusesHugeText(Outbox outbox, Connection transaction, Message message) {
        String huge = "é".repeat(60 << 20);
        for (Message refused :
                List.of(message.withId(huge), message.withHeader("h", huge), message.withHeader(huge, 1))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> outbox.enqueue(transaction, refused))
                    .withMessageContaining("limit");
        }
    }

    private static byte[] payload(int number) {
        byte[] payload = new byte[BYTES];
        Arrays.fill(payload, (byte) number);
        return payload;
    }

    private static int number(Delivery<byte[]> delivery) {
        int number = Integer.parseInt(delivery.id());
        byte[] payload = delivery.payload();
        assertThat(payload.length == BYTES && IntStream.range(0, BYTES).allMatch(at -> payload[at] == number))
                .isTrue();
        return number;
    }
}
