package io.rabbitoutbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.jdbc.admin.Timetable;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Proxies;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;

/**
 * Two instances of an ordered subscription on real tables, under seeded interleavings of failures, duplicates, lost acks,
 * lost channels, expired claims and an operator. An instance can freeze between any two of its transactions.
 */
class OrderedHandlingPropertyTest {
    private static final int SEEDS = Integer.getInteger("seeds", 25);
    private static final int TURNS = 300;
    private static final int KEYS = 3;
    private static final MessageType<String> TYPE = MessageType.of(Exchange.direct("x"), "t", Codec.text());

    private final Set<String> events = new HashSet<>();
    private Runnable beforeTransaction = () -> {};

    @Test
    void eachMessageTakesEffectOnceAndInTheOrderOfItsKey() throws Exception {
        try (Database database = Database.h2();
                HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(database.jdbcUrl());
            pool.setUsername(database.user());
            pool.setPassword(database.password());
            DataSource interleaving = Proxies.of(DataSource.class, (proxy, method, arguments) -> {
                beforeTransaction.run();
                return Proxies.call(pool, method, arguments);
            });
            JdbcStore store = JdbcStore.of(interleaving).migrateWithoutFlyway();
            try (Connection reader = pool.getConnection()) {
                Dialect.execute(reader, "CREATE TABLE effect (place IDENTITY, message INT)");
                for (int seed = 0; seed < SEEDS; seed++) {
                    new World(seed, store).check(reader);
                    Dialect.execute(reader, "DELETE FROM effect");
                }
            }
        }
        assertThat(events).containsExactlyInAnyOrder("replay", "discard", "retry", "frozen");
    }

    private final class World {
        private final int seed;
        private final Random random;
        private final JdbcStore store;
        private final Parking parking;
        private final ModelQueue queue;
        private final List<Message> sent = new ArrayList<>();
        private final Map<String, Integer> failuresLeft = new HashMap<>();
        private final Set<Integer> discarded = new HashSet<>();
        private final Set<Integer> stepping = new HashSet<>();
        private boolean healed;
        private boolean nested;

        World(int seed, JdbcStore store) {
            this.seed = seed;
            this.random = new Random(new SplittableRandom(seed).nextLong());
            this.store = store;
            this.parking = Parking.of(store);
            this.queue = new ModelQueue(() -> !healed && random.nextInt(8) == 0);
        }

        void check(Connection reader) throws SQLException {
            try (Subscription first = subscribe();
                    Subscription second = subscribe()) {
                beforeTransaction = this::freeze;
                for (int i = 0; i < TURNS; i++) {
                    turn();
                }
                heal();
            }
            List<Integer> effects = Jdbi.create(reader)
                    .withHandle(handle -> handle.createQuery("SELECT message FROM effect ORDER BY place")
                            .mapTo(int.class)
                            .list());
            List<Integer> expected = IntStream.range(0, sent.size())
                    .filter(n -> !discarded.contains(n))
                    .boxed()
                    .toList();
            assertThat(byKey(effects)).as("seed " + seed).isEqualTo(byKey(expected));
        }

        private Map<String, List<Integer>> byKey(List<Integer> numbers) {
            return numbers.stream()
                    .collect(Collectors.groupingBy(number -> sent.get(number).orderingKey()));
        }

        private Subscription subscribe() {
            Subscription.Builder builder = Subscription.builder("s" + seed, store, queue.broker())
                    .ordered()
                    .retryDelays(Duration.ofHours(1));
            if (seed % 2 == 0) {
                builder.onBatch(TYPE, this::handle);
            } else {
                builder.on(TYPE, (delivery, transaction) -> handle(List.of(delivery), transaction));
            }
            return builder.build().start();
        }

        private void handle(List<Delivery<String>> deliveries, Connection transaction) throws SQLException {
            for (Delivery<String> delivery : deliveries) {
                Dialect.execute(transaction, "INSERT INTO effect (message) VALUES (" + delivery.id() + ")");
                if (delivery.attempt() > 1) {
                    events.add("retry");
                }
                if (!healed && failuresLeft.merge(delivery.id(), -1, Integer::sum) >= 0) {
                    throw new IllegalStateException("planned");
                }
            }
        }

        private void freeze() {
            if (!healed && !nested && !stepping.isEmpty() && random.nextInt(5) == 0) {
                events.add("frozen");
                nested = true;
                if (random.nextBoolean()) {
                    queue.loseChannel(1 - stepping.iterator().next());
                }
                for (int turns = random.nextInt(30); turns > 0; turns--) {
                    turn();
                }
                nested = false;
            }
        }

        private void turn() {
            int draw = random.nextInt(100);
            if (draw < 8) {
                String id = String.valueOf(sent.size());
                sent.add(TYPE.message(id).withId(id).withOrderingKey("k" + random.nextInt(KEYS)));
                failuresLeft.put(id, random.nextInt(3) > 0 ? 0 : random.nextInt(1, 6));
                queue.add(sent.get(sent.size() - 1));
            } else if (draw < 10 && !sent.isEmpty()) {
                queue.add(sent.get(random.nextInt(sent.size())));
            } else if (draw < 40) {
                queue.deliver();
            } else if (draw < 42) {
                queue.loseChannel(random.nextInt(2));
            } else if (draw < 50) {
                letTimePass();
            } else if (draw < 54) {
                operate();
            } else {
                step(random.nextInt(2));
            }
        }

        private void operate() {
            for (ParkedMessage parked : parking.list(ParkedFilter.all(), 1)) {
                if (random.nextInt(3) > 0) {
                    events.add("replay");
                    parking.replay(ParkedFilter.ids(parked.id()));
                } else {
                    events.add("discard");
                    // An instance that was frozen with a copy of it may have succeeded since.
                    if (isUnhandled(parked.messageId())) {
                        discarded.add(Integer.valueOf(parked.messageId()));
                    }
                    parking.discard(ParkedFilter.ids(parked.id()));
                }
            }
        }

        private boolean isUnhandled(String id) {
            Subscriber subscriber = new Subscriber("s" + seed, Duration.ofDays(1));
            return !store.ports()
                    .inbox()
                    .look(subscriber, List.of(id), List.of())
                    .fresh()
                    .isEmpty();
        }

        /** Ends every retry delay, and every claim. */
        private void letTimePass() {
            Timetable timetable = store.port(Timetable.class);
            timetable.waits().forEach(wait -> timetable.move(wait, wait.now().minusSeconds(1)));
        }

        private boolean step(int instance) {
            if (!stepping.add(instance)) {
                return false;
            }
            boolean worked = queue.step(instance);
            stepping.remove(instance);
            return worked;
        }

        private void heal() {
            healed = true;
            queue.loseChannel(0);
            for (int i = 0; i < 10_000; i++) {
                queue.deliver();
                boolean worked = step(0);
                if (!step(1) && !worked && queue.isEmpty()) {
                    parking.replay(ParkedFilter.all());
                    letTimePass();
                    if (Monitor.of(store).heldKeys(1).isEmpty()) {
                        return;
                    }
                }
            }
            throw new AssertionError("Seed " + seed + " does not come to rest");
        }
    }
}
