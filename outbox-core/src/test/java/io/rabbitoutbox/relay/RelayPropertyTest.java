package io.rabbitoutbox.relay;

import static io.rabbitoutbox.relay.publish.InFlight.KEY_ROWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.topology.Exchange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/**
 * Two relays under seeded interleavings of commits, broker outcomes, database failures, crashes, takeovers, locks and an
 * operator. A relay that has lost its lease is never told by its own clock, so only the store's checks protect the order.
 */
class RelayPropertyTest {
    private static final int SEEDS = Integer.getInteger("seeds", 300);

    @Test
    void everyCommittedMessageArrivesAndNoneOvertakesItsKey() {
        Map<String, Integer> events = new TreeMap<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            World world = new World(seed, false, events);
            assertThatCode(world::run).as("seed " + seed).doesNotThrowAnyException();
        }
        assertThat(events)
                .containsKeys(
                        "commit", "rollback", "takeover", "crash", "outage", "replay", "discard", "duplicate", "lock");
    }

    @Test
    void aRelaxedOrderLosesNothingAndFirstPublishesInOrder() {
        Map<String, Integer> events = new TreeMap<>();
        for (int seed = 0; seed < SEEDS / 3; seed++) {
            World world = new World(seed, true, events);
            assertThatCode(world::run).as("seed " + seed).doesNotThrowAnyException();
        }
        assertThat(events).containsKeys("overtaken", "takeover", "crash", "replay", "lock");
    }

    private static final class World {
        private static final int TURNS = 400;
        private static final int KEYS = 3;

        private record Writer(String name, String key, List<ModelOutbox.Stored> rows) {}

        private final Random random;
        private final Map<String, Integer> events;
        private final ModelOutbox store;
        private final List<Owner> owners;
        private final List<Writer> writers = new ArrayList<>();
        private final List<ModelRelay.Publish> inFlight = new ArrayList<>();
        private final List<Runnable> slowReads = new ArrayList<>();
        private final Set<String> committed = new HashSet<>();
        private final Set<String> arrived = new HashSet<>();
        private final Set<String> discarded = new HashSet<>();

        /** Each keyed message's predecessor in commit order. */
        private final Map<String, String> previous = new HashMap<>();

        private final Map<String, String> lastOfKey = new HashMap<>();
        private final Set<String> published = new HashSet<>();
        private final boolean relaxed;
        private final int failurePercent;
        private long clock;
        private boolean healed;
        private boolean nested;

        World(int seed, boolean relaxed, Map<String, Integer> events) {
            this.relaxed = relaxed;
            this.random = new Random(new SplittableRandom(seed).nextLong());
            this.events = events;
            this.store = new ModelOutbox(() -> clock, this::duringStatement, random.nextBoolean());
            store.allowsDirtyReads = random.nextBoolean();
            this.owners = List.of(new Owner(), new Owner());
            this.failurePercent = 10 + random.nextInt(70);
        }

        void run() {
            owners.get(0).takeOver();
            for (int i = 0; i < TURNS; i++) {
                turn();
            }
            healed = true;
            store.unlockAll();
            List.copyOf(writers).forEach(writer -> end(writer, true));
            for (int i = 0; i < 2000 && !store.isEmpty(); i++) {
                List.copyOf(store.parked).forEach(row -> store.unpark(row, true));
                while (!inFlight.isEmpty()) {
                    answer();
                }
                if (!slowReads.isEmpty() && random.nextBoolean()) {
                    finishSlowRead();
                }
                clock += TimeUnit.MILLISECONDS.toNanos(200);
                owners.forEach(Owner::step);
            }
            assertThat(store.isEmpty()).as("the tables are empty").isTrue();
            committed.removeAll(arrived);
            assertThat(discarded).as("what never arrived was discarded").containsAll(committed);
        }

        /** A relay can freeze at any statement while the world goes on, and any statement can fail either way. */
        private void duringStatement() {
            if (!healed && !nested && random.nextInt(12) == 0) {
                nested = true;
                for (int turns = random.nextInt(4) == 0 ? 80 : 3; turns > 0; turns--) {
                    turn();
                }
                nested = false;
            }
            if (!healed && random.nextInt(200) == 0) {
                note("outage");
                throw new OutboxException("The database failed");
            }
        }

        private void turn() {
            int draw = random.nextInt(100);
            Owner owner = any(owners);
            clock += TimeUnit.MILLISECONDS.toNanos(random.nextInt(100));
            if (draw < 8) {
                begin();
            } else if (draw < 16 && !writers.isEmpty()) {
                end(any(writers), random.nextInt(6) > 0);
            } else if (draw < 58 && !inFlight.isEmpty()) {
                answer();
            } else if (draw >= 88 && draw < 93 && !slowReads.isEmpty()) {
                finishSlowRead();
            } else if (draw == 94 && !store.rows.isEmpty()) {
                note("lock");
                ModelOutbox.Stored row = any(List.copyOf(store.rows.values()));
                if (row.holdId != RelayStore.NO_HOLD && random.nextBoolean()) {
                    store.lockedHolds.add(row.holdId);
                } else {
                    store.locked.add(row.id);
                }
            } else if (draw == 93) {
                store.refusesNewHolds = random.nextInt(4) == 0;
            } else if (draw == 95) {
                store.unlockAll();
            } else if (draw == 96 && !store.parked.isEmpty()) {
                ModelOutbox.Stored row = any(store.parked);
                boolean replay = random.nextInt(4) > 0;
                note(replay ? "replay" : "discard");
                if (!replay) {
                    discarded.add(row.message.id());
                }
                store.unpark(row, replay);
            } else if (draw == 97 || draw == 98) {
                owner.takeOver();
            } else if (draw == 99) {
                owner.crash();
            } else {
                owner.step();
            }
        }

        /** Ids are drawn at once, under the key's lock, but the rows appear only at commit. */
        private void begin() {
            String key = random.nextInt(5) == 0 ? null : "k" + random.nextInt(KEYS);
            if (key != null && writers.stream().anyMatch(writer -> key.equals(writer.key))) {
                return;
            }
            // Other writers' rollbacks leave gaps, which are closed early while a writer stays open.
            store.lastId += random.nextInt(4) == 0 ? 3000 : 0;
            Writer writer = new Writer("w" + store.lastId, key, new ArrayList<>());
            for (int rows = transactionSize(); rows > 0; rows--) {
                long id = ++store.lastId;
                Message message = Message.to("x", "r" + random.nextInt(2), new byte[0])
                        .withId("m" + id)
                        .withOrderingKey(key);
                writer.rows.add(new ModelOutbox.Stored(id, message, random.nextInt(5) == 0));
            }
            writer.rows.forEach(row -> store.uncommitted.put(row.id, row));
            writers.add(writer);
            store.openWriters.add(writer.name);
        }

        /** A few have more rows than the largest page, or than a key may have in flight. */
        private int transactionSize() {
            int draw = random.nextInt(1000);
            return draw == 0 ? 1100 : draw < 8 ? KEY_ROWS + 200 : 1 + draw % 2;
        }

        private void end(Writer writer, boolean commit) {
            note(commit ? "commit" : "rollback");
            writers.remove(writer);
            writer.rows.forEach(row -> store.uncommitted.remove(row.id));
            store.openWriters.remove(writer.name);
            for (ModelOutbox.Stored row : commit ? writer.rows : List.<ModelOutbox.Stored>of()) {
                store.rows.put(row.id, row);
                committed.add(row.message.id());
                if (writer.key != null) {
                    previous.put(row.message.id(), lastOfKey.put(writer.key, row.message.id()));
                }
            }
        }

        private void finishSlowRead() {
            try {
                slowReads.remove(0).run();
            } catch (OutboxException e) {
                note("failed slow read");
            }
        }

        private void answer() {
            ModelRelay.Publish publish = inFlight.remove(random.nextInt(inFlight.size()));
            Outcome.Kind kind = healed || random.nextInt(100) >= failurePercent
                    ? Outcome.Kind.CONFIRMED
                    : any(List.of(Outcome.Kind.values()));
            if (kind == Outcome.Kind.CONFIRMED || (kind == Outcome.Kind.UNKNOWN && random.nextBoolean())) {
                arrive(publish.message().id());
            }
            publish.answer(kind);
        }

        private void arrive(String id) {
            assertThat(committed.contains(id)).as("%s was committed", id).isTrue();
            if (!followsOneOf(arrived, id)) {
                assertThat(relaxed)
                        .as("%s may overtake %s", id, previous.get(id))
                        .isTrue();
                note("overtaken");
            }
            if (!arrived.add(id)) {
                note("duplicate");
            }
        }

        private void publish(ModelRelay.Publish publish) {
            String id = publish.message().id();
            assertThat(followsOneOf(published, id))
                    .as("%s is published in its turn", id)
                    .isTrue();
            published.add(id);
            inFlight.add(publish);
        }

        private boolean followsOneOf(Set<String> ids, String id) {
            String before = previous.get(id);
            while (discarded.contains(before)) {
                before = previous.get(before);
            }
            return before == null || ids.contains(before);
        }

        private void note(String event) {
            events.merge(event, 1, Integer::sum);
        }

        private <T> T any(List<T> choices) {
            return choices.get(random.nextInt(choices.size()));
        }

        /** One relay. The test decides when its real loop takes a step. */
        private final class Owner {
            private ModelRelay process = newProcess();
            private boolean inStep;

            void takeOver() {
                if (!inStep) {
                    note("takeover");
                    process.lease = new Lease("relay", 1, Map.of(0, ++store.epoch), 1);
                }
            }

            /** A process that has crashed takes no more steps, and publishes no more for want of a lease. */
            void crash() {
                if (!inStep) {
                    note("crash");
                    ModelRelay crashed = process;
                    process = newProcess();
                    process.lease = crashed.lease;
                    crashed.lease = null;
                }
            }

            void step() {
                if (inStep) {
                    return;
                }
                inStep = true;
                try {
                    process.loop.step();
                } catch (OutboxException e) {
                    note("failed step");
                } finally {
                    inStep = false;
                }
            }

            /** With little memory its reads are short, and so it falls behind and looks ahead. */
            private ModelRelay newProcess() {
                long memory = random.nextBoolean() ? 64 << 20 : 1 << 20;
                List<Exchange> declared = relaxed ? List.of(Exchange.topic("x").withRelaxedOrder()) : List.of();
                return new ModelRelay(store, () -> clock, memory, declared, World.this::publish, slowReads::add);
            }
        }
    }
}
