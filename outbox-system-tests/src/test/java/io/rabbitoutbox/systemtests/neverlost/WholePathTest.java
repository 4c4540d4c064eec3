package io.rabbitoutbox.systemtests.neverlost;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariConfig;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.PgBouncer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** From a business transaction to a handler's, on every database, also under a pool's awkward settings. */
class WholePathTest {
    enum Pool {
        USUAL(config -> {}),
        AUTO_COMMIT_OFF(config -> config.setAutoCommit(false)),
        ONE_CONNECTION(config -> config.setMaximumPoolSize(1)),
        SERIALIZABLE(config -> config.setTransactionIsolation("TRANSACTION_SERIALIZABLE"));

        @SuppressWarnings("ImmutableEnumChecker") // The lambdas have no state.
        final Consumer<HikariConfig> settings;

        Pool(Consumer<HikariConfig> settings) {
            this.settings = settings;
        }
    }

    record Step(String order, int number) {}

    static Stream<Arguments> setUps() {
        return Engine.DATABASES.stream()
                .flatMap(engine -> Stream.of(Pool.values()).map(pool -> Arguments.of(engine, pool)));
    }

    @ParameterizedTest
    @MethodSource("setUps")
    void committedMessagesTakeEffectOnceAndInOrderThroughRetryParkingAndReplay(Engine engine, Pool pool)
            throws Exception {
        try (Service service = new Service(engine, pool.settings)) {
            assertWholePath(service);
        }
    }

    @Test
    void postgresWorksBehindTransactionPooling() throws Exception {
        try (Database direct = Engine.POSTGRES.newDatabase();
                Database pooled = PgBouncer.start(direct);
                Service service = new Service(
                        Engine.POSTGRES, pooled, Rabbit.of(Servers.rabbit().uri()), config -> {})) {
            Service twin = service.twin();
            twin.start(twin.relay());
            assertWholePath(service);
        }
    }

    private static void assertWholePath(Service service) throws Exception {
        Exchange orders = Exchange.topic(Service.unique("orders"));
        MessageType<Step> step = MessageType.of(orders, "step", Codec.json(Step.class));
        MessageType<String> echo = MessageType.of(orders, "echo", Codec.text());
        service.execute("CREATE TABLE effect (name varchar(50) PRIMARY KEY)");
        AtomicBoolean broken = new AtomicBoolean(true);
        List<String> echoes = new CopyOnWriteArrayList<>();
        service.start(service.subscription(Service.unique("stock"))
                .ordered()
                .on(step, (delivery, transaction) -> {
                    String name =
                            delivery.payload().order() + delivery.payload().number();
                    Service.execute(transaction, "INSERT INTO effect VALUES (?)", name);
                    service.outbox.enqueue(transaction, echo.message(name).withOrderingKey("echo"));
                    if ((name.equals("a1") && delivery.attempt() == 1) || (name.equals("b1") && broken.get())) {
                        throw new IllegalStateException("not now");
                    }
                })
                .on(echo, (delivery, transaction) -> echoes.add(delivery.payload())));
        service.start(service.relay().declare(orders));

        try (Connection undone = service.begin()) {
            service.outbox.enqueue(undone, step.message(new Step("undone", 1)));
            undone.rollback();
        }
        for (int number = 0; number < 3; number++) {
            for (String order : List.of("a", "b")) {
                Message message = step.message(new Step(order, number))
                        .withOrderingKey(order)
                        .withId(order + number);
                service.enqueue(message, message);
            }
        }
        service.enqueue(step.message(new Step("c", 0)).withDelay(ofMillis(100)));

        assertThat(service.awaitParked(1).get(0))
                .extracting(
                        ParkedMessage::messageId,
                        ParkedMessage::cause,
                        ParkedMessage::attempts,
                        ParkedMessage::holdsKey)
                .containsExactly("b1", ParkCause.EXHAUSTED, 2, true);
        Service.eventually().untilAsserted(() -> assertThat(echoes).containsOnly("a0", "a1", "a2", "b0", "c0"));
        broken.set(false);
        assertThat(service.parking.replay(ParkedFilter.all()).count()).isOne();

        Service.eventually().untilAsserted(() -> assertThat(echoes).contains("b2"));
        assertThat(echoes.stream().distinct())
                .containsSubsequence("a0", "a1", "a2")
                .containsSubsequence("b0", "b1", "b2");
        assertThat(service.column("SELECT name FROM effect"))
                .containsExactlyInAnyOrder("a0", "a1", "a2", "b0", "b1", "b2", "c0");
        service.awaitEmptyOutbox();
        Service.eventually()
                .untilAsserted(() -> assertThat(service.monitor.heldKeys(10)).isEmpty());
        assertThat(service.monitor.backlog())
                .extracting(Backlog::pending, Backlog::scheduled, Backlog::parked, Backlog::held)
                .containsOnly(0L);
    }
}
