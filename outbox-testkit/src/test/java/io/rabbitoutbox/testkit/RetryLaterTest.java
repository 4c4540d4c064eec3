package io.rabbitoutbox.testkit;

import static io.rabbitoutbox.testkit.Fixture.WRITTEN;
import static io.rabbitoutbox.testkit.Fixture.written;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.testkit.Fixture.Note;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryLaterTest {
    @AutoClose
    private final Fixture service = new Fixture(Database.h2());

    private final OutboxTestKit kit = service.kit.allowFailures(Exception.class);

    /** What a note's attempts throw, in turn, before one succeeds. */
    private final Map<String, List<Exception>> failures = new HashMap<>();

    private final List<String> calls = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({"single, false", "single, true", "batch, false", "batch, true", "external, false", "external, true"})
    void theMessageWaitsAsLongAsItAsksAndHoldsBackOnlyItsKey(String kind, boolean ordered) {
        failures.put("a", List.of(new ExecutionException(later(ofDays(30)))));
        Subscription.Builder reader = service.subscription("reader").parkOn(ExecutionException.class);
        switch (kind) {
            case "single" -> reader.on(WRITTEN, (delivery, transaction) -> handle(delivery));
            case "external" -> reader.onExternal(WRITTEN, this::handle);
            default ->
                reader.onBatch(WRITTEN, (deliveries, transaction) -> {
                    for (Delivery<Note> delivery : deliveries) {
                        handle(delivery);
                    }
                });
        }
        Subscription first = (ordered ? reader.ordered() : reader).build().start();
        service.relay().build().start();

        service.enqueue(
                written("a").withOrderingKey("k"),
                written("follower").withOrderingKey("k"),
                written("other").withOrderingKey("j"));
        kit.advance(ofDays(30).minusMinutes(1));

        assertThat(service.handled).containsOnly(ordered ? new String[] {"other"} : new String[] {"other", "follower"});
        service.handled.clear();
        first.close();
        reader.build().start();
        kit.advance(ofMinutes(1));
        assertThat(service.handled).isEqualTo(ordered ? List.of("a", "follower") : List.of("a"));
        assertThat(Monitor.of(service.store).backlog().held()).isZero();
    }

    @Test
    void itRollsBackAndLeavesTheLadderForOtherFailures() {
        Exception other = new IOException();
        failures.put("a", List.of(other, later(ofHours(1)), later(ofHours(-1)), later(ofHours(1)), other, other));
        start(service.subscription("reader").retryDelays(ofMinutes(1), ofHours(10)));

        kit.deliver("reader", written("a"));
        kit.advance(ofHours(12));
        assertThat(calls).containsExactly("a1", "a2", "a3", "a4", "a5");
        kit.advance(ofMinutes(1));

        assertThat(kit.parked()).extracting(ParkedMessage::attempts).containsExactly(6);
        assertThat(kit.enqueued()).isEmpty();
    }

    @Test
    void aMessageThatKeepsAskingIsParkedAndTheCountStartsAgainAfterAReplayAndForItsFollower() {
        Exception later = later(Duration.ZERO);
        failures.put("a", List.of(later, later, later));
        failures.put("b", List.of(later, later));
        start(service.subscription("reader").ordered().retryDelays().retryLaterLimit(2));

        kit.deliver("reader", written("a").withOrderingKey("k"));
        kit.deliver("reader", written("b").withOrderingKey("k"));
        kit.advance(ofMinutes(1));
        assertThat(kit.parked())
                .extracting(ParkedMessage::cause, ParkedMessage::attempts)
                .containsExactly(tuple(ParkCause.EXHAUSTED, 3));
        assertThat(kit.parked().get(0).error()).contains("RetryLater: busy");

        failures.put("a", List.of(later, later));
        Parking.of(service.store).replay(ParkedFilter.all());
        kit.advance(ofMinutes(1));
        assertThat(service.handled).containsExactly("a", "b");
    }

    @Test
    void aPermanentFailureAmongTheCausesWins() {
        failures.put("a", List.of(new RetryLater(ofHours(1), "busy", new PermanentFailure("gone"))));
        start(service.subscription("reader"));

        kit.deliver("reader", written("a"));

        assertThat(kit.parked()).extracting(ParkedMessage::cause).containsExactly(ParkCause.PERMANENT);
    }

    @Test
    void impossibleValuesAreRefused() {
        assertThatThrownBy(() -> later(Duration.ofSeconds(Long.MAX_VALUE))).hasMessageContaining("10 years");
        assertThatThrownBy(service.reader().retryLaterLimit(-1)::build).hasMessageContaining("retryLaterLimit is -1");
    }

    private void start(Subscription.Builder reader) {
        reader.on(WRITTEN, (delivery, transaction) -> {
                    Outbox.of(service.store).enqueue(transaction, written("effect"));
                    handle(delivery);
                })
                .build()
                .start();
    }

    private void handle(Delivery<Note> delivery) throws Exception {
        String text = delivery.payload().text();
        calls.add(text + delivery.attempt());
        List<Exception> planned = failures.getOrDefault(text, List.of());
        if (delivery.attempt() <= planned.size()) {
            throw planned.get(delivery.attempt() - 1);
        }
        service.handled.add(text);
    }

    private static RetryLater later(Duration delay) {
        return new RetryLater(delay, "busy");
    }
}
