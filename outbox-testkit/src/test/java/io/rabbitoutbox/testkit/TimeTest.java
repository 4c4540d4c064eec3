package io.rabbitoutbox.testkit;

import static io.rabbitoutbox.testkit.Fixture.WRITTEN;
import static io.rabbitoutbox.testkit.Fixture.written;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Time is where the kit touches the tables, so this runs on every database. */
class TimeTest {
    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgres", "mariadb"})
    void everyKindOfWaitEndsInItsTurn(String engine) {
        Database database = switch (engine) {
            case "h2" -> Database.h2();
            case "postgres" -> Servers.postgres().newDatabase();
            default -> Servers.mariadb().newDatabase();
        };
        try (Fixture service = new Fixture(database)) {
            Exchange strict = Exchange.direct("strict").withUnroutable(Unroutable.RETRY);
            service.relay().declare(strict).retryDelays(ofHours(4)).build().start();
            service.subscription("reader")
                    .on(WRITTEN, (delivery, transaction) -> {
                        if (delivery.payload().text().equals("held") && delivery.attempt() == 1) {
                            throw new IOException();
                        }
                        service.handled.add(delivery.payload().text());
                    })
                    .ordered()
                    .retryDelays(ofHours(2))
                    .build()
                    .start();
            service.enqueue(
                    written("fixed").withDeliverAt(Instant.now().plus(ofHours(3))),
                    written("held").withOrderingKey("a"),
                    written("follower").withOrderingKey("a"),
                    written("table").withDelay(ofHours(1)),
                    written("rung").withDelay(ofMinutes(30)),
                    written("now").withOrderingKey("b"),
                    Message.to(strict, "nobody", new byte[0]));

            service.kit.allowFailures(IOException.class).advance(ofMinutes(25));
            assertThat(service.handled).containsExactly("now");
            service.kit.advance(ofMinutes(30));
            assertThat(service.handled).containsExactly("now", "rung");
            service.kit.advance(ofMinutes(5));
            assertThat(service.handled).endsWith("rung", "table");
            service.kit.advance(ofMinutes(55));
            assertThat(service.handled).endsWith("table");
            service.kit.advance(ofHours(2));
            assertThat(service.handled).endsWith("table", "held", "follower", "fixed");
            service.kit.assertNothingParked();
            service.kit.advance(ofMinutes(5));
            assertThat(service.kit.parked()).extracting(ParkedMessage::cause).containsExactly(ParkCause.RETURNED);
            assertThat(service.kit.enqueued()).hasSize(7);
        }
    }

    @Test
    void theLadderIsClimbedToTheMillisecondAndAReplayStartsItAgain() {
        try (Fixture service = new Fixture(Database.h2())) {
            List<Integer> attempts = new ArrayList<>();
            service.subscription("reader")
                    .on(WRITTEN, (delivery, transaction) -> {
                        attempts.add(delivery.attempt());
                        throw new IOException("no ink");
                    })
                    .retryDelays(ofSeconds(5), ofMinutes(1))
                    .build()
                    .start();

            service.kit.allowFailures(IOException.class).deliver("reader", written("a"));
            service.kit.advance(ofMillis(4999));
            assertThat(attempts).containsExactly(1);
            service.kit.advance(ofMillis(1));
            assertThat(attempts).containsExactly(1, 2);
            service.kit.advance(ofDays(1));
            assertThat(attempts).containsExactly(1, 2, 3);
            assertThatThrownBy(service.kit::assertNothingParked)
                    .isInstanceOf(AssertionError.class)
                    .hasMessageContainingAll("'note.written'", "'reader'", "EXHAUSTED", "no ink");

            Parking.of(service.store).replay(ParkedFilter.all());
            service.kit.advance(ofDays(1));
            assertThat(attempts).containsExactly(1, 2, 3, 1, 2, 3);
        }
    }

    @Test
    void aScheduledMessageWaitsForTheTestsTimeAloneAndCanBeCancelled() {
        try (Fixture service = new Fixture(Database.h2())) {
            service.relay().build().start();
            service.reader().build().start();
            service.kit.advance(ofDays(3));
            service.enqueue(
                    written("kept").withDelay(ofHours(1)),
                    written("cancelled").withId("c").withDelay(ofHours(1)));

            service.kit.advance(ofMinutes(30));
            boolean cancelled = Jdbi.create(service.pool)
                    .inTransaction(handle -> JdbiOutbox.of(service.store).cancel(handle, "c"));
            assertThat(cancelled).isTrue();
            assertThat(service.handled).isEmpty();
            service.kit.advance(ofMinutes(30));

            assertThat(service.handled).containsExactly("kept");
            assertThatIllegalArgumentException().isThrownBy(() -> service.kit.advance(ofMillis(-1)));
        }
    }

    @Test
    void aCancellableDelayStaysInTheOutboxThoughItsExchangeListsIt() {
        try (Fixture service = new Fixture(Database.h2())) {
            service.relay().build().start();
            service.reader().build().start();
            Duration listed = Fixture.NOTES.delays().get(0);
            service.enqueue(
                    written("kept").withCancellableDelay(listed),
                    written("cancelled").withCancellableDelay(listed).withId("outbox"),
                    written("too late")
                            .withCancellableDelay(listed)
                            .withDelay(listed)
                            .withId("rung"));

            service.kit.advance(listed.dividedBy(2));
            JdbiOutbox outbox = JdbiOutbox.of(service.store);
            Jdbi.create(service.pool).useTransaction(handle -> {
                assertThat(outbox.cancel(handle, "outbox")).isTrue();
                assertThat(outbox.cancel(handle, "rung")).isFalse();
            });
            assertThat(service.handled).isEmpty();
            service.kit.advance(listed.dividedBy(2));

            assertThat(service.handled).containsExactlyInAnyOrder("kept", "too late");
        }
    }
}
