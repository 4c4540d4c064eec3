package io.rabbitoutbox.systemtests.ordered;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Ids that start again, as after a logical migration, a data-only restore or a TRUNCATE. */
class RestartedIdsTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("q");

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES"})
    void newRowsGoAfterThoseThatWereWaiting(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            List<PlainClient.Got> got = client.listen(client.queue(queue, Map.of()));
            restart(service, "outbox_message", 1000);
            service.enqueue(keyed("m0"), keyed("m1"));
            restart(service, "outbox_message", 1);
            service.enqueue(keyed("m2"), keyed("m3"));
            service.start(service.relay());
            service.enqueue(keyed("m4"));

            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).isEqualTo(Messages.labels("m", 5)));
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aParkedMessageStaysAheadOfItsKeyAndHoldsDoNotCollide(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            service.enqueue(Messages.toQueue(client.queue(), ""), keyed("m0"));
            try (Relay first = service.start(service.relay().retryDelays())) {
                service.awaitParked(1);
            }
            truncate(service);
            service.enqueue(keyed("m1"), Messages.toQueue(queue, "other").withOrderingKey("other"));
            service.start(service.relay().retryDelays());
            service.awaitParked(2);
            List<PlainClient.Got> got = client.listen(client.queue(queue, Map.of()));
            service.parking.replay(ParkedFilter.all());

            Service.eventually()
                    .untilAsserted(
                            () -> assertThat(PlainClient.texts(got)).hasSize(3).containsSubsequence("m0", "m1"));
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aRowThatIsWrittenDuringTheRepairKeepsItsPlace(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String other = client.queue();
            service.enqueue(Messages.numbered(5, n -> Messages.toQueue(other, "")));
            service.enqueue(keyed("m0"));
            try (Relay first = service.start(service.relay().retryDelays())) {
                service.awaitParked(1);
            }
            truncate(service);
            service.enqueue(keyed("m1"));
            CompletableFuture<Void> repair;
            try (Connection writer = service.begin()) {
                service.outbox.enqueue(writer, keyed("m2"));
                repair = CompletableFuture.runAsync(service.store::migrate);
                // A repair that does not wait for the writer has moved m1 by then.
                repair.copy()
                        .completeOnTimeout(null, 500, TimeUnit.MILLISECONDS)
                        .join();
                writer.commit();
            }
            service.enqueue(keyed("m3"));
            repair.join();
            List<PlainClient.Got> got = client.listen(client.queue(queue, Map.of()));
            service.parking.replay(ParkedFilter.all());
            service.start(service.relay());

            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).isEqualTo(Messages.labels("m", 4)));
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aRunningRelayKeepsTheOrderWhenTheNewIdsPassItsPosition(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            List<PlainClient.Got> got = client.listen(client.queue(queue, Map.of()));
            service.start(service.relay());
            service.enqueue(Messages.numbered(30, n -> keyed("m" + n)));
            service.awaitEmptyOutbox();
            truncate(service);
            service.enqueue(Messages.numbered(60, n -> keyed("m" + (30 + n))));

            Service.eventually()
                    .untilAsserted(() -> assertThat(Messages.firstArrivals(PlainClient.texts(got), "m"))
                            .isEqualTo(Messages.labels("m", 90)));
        }
    }

    @Test
    void aRelayThatMayNotRaiseTheIdsStopsUntilTheOwnerMigrates() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            List<PlainClient.Got> got = client.listen(client.queue(queue, Map.of()));
            DataSource limited = service.login("SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public");
            restart(service, "outbox_message", 1000);
            service.enqueue(keyed("m0"));
            restart(service, "outbox_message", 1);
            service.enqueue(keyed("m1"));
            Relay relay = service.own(
                            Relay.builder(JdbcStore.of(limited), service.rabbit).build())
                    .start();

            Service.eventually()
                    .untilAsserted(() -> assertThat(relay.health().toString()).contains("started again", "Migrate"));
            assertThat(got).isEmpty();
            service.store.migrate();
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("m0", "m1"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES"})
    void aSubscriptionsHeldMessagesKeepTheirOrder(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            AtomicBoolean mended = new AtomicBoolean();
            List<String> handled = new CopyOnWriteArrayList<>();
            service.start(service.subscription(queue).ordered().onAny(Codec.text(), (delivery, transaction) -> {
                if (!mended.get()) {
                    throw new PermanentFailure("not yet");
                }
                handled.add(delivery.payload());
            }));
            service.start(service.relay());
            restart(service, "outbox_held_message", 1000);
            service.enqueue(keyed("m0"), keyed("m1"));
            Service.eventually().until(() -> service.monitor.backlog().held() == 1);
            Stream.of("outbox_held_message", "outbox_subscription_hold", "outbox_parked")
                    .forEach(table -> restart(service, table, 1));
            service.enqueue(Messages.toQueue(queue, "other").withOrderingKey("other"), keyed("m2"));
            service.awaitParked(2);
            Service.eventually().until(() -> service.monitor.backlog().held() == 2);
            mended.set(true);
            service.parking.replay(ParkedFilter.all());

            Service.eventually()
                    .untilAsserted(() -> assertThat(handled).hasSize(4).containsSubsequence("m0", "m1", "m2"));
        }
    }

    /** Its time would otherwise look like that of a row that was written after the ids had started again. */
    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void aWriterWhoseClockIsAheadIsNotTakenForIt(Engine engine) {
        try (Service service = new Service(engine)) {
            service.execute(
                    "INSERT INTO outbox_message (exchange, routing_key, payload, created_at) VALUES ('', '', '', '2100-01-01 00:00:00')");
            service.enqueue(keyed("later"));
            service.execute("INSERT INTO outbox_relay_hold (id, slot) VALUES (2, 0)");

            service.store.migrate();

            assertThat(service.column("SELECT id FROM outbox_message ORDER BY id"))
                    .containsExactly("1", "2");
        }
    }

    private Message keyed(String text) {
        return Messages.toQueue(queue, text).withOrderingKey("k");
    }

    private static void restart(Service service, String table, long id) {
        service.execute("ALTER TABLE " + table + " ALTER COLUMN id RESTART WITH " + id);
    }

    private static void truncate(Service service) {
        boolean standard = service.engine == Engine.H2 || service.engine == Engine.POSTGRES;
        service.execute("TRUNCATE TABLE outbox_message" + (standard ? " RESTART IDENTITY" : ""));
    }
}
