package io.rabbitoutbox.jdbc.contract;

import static java.time.temporal.ChronoUnit.MICROS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.FailingDestination;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.Page;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkCause;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The operators' questions. */
interface MonitorContract extends Fixture {
    @NoneOneAndMany
    default void backlogCountsEachKindUpToTheCap(int count) {
        enqueue(count);
        holdEachFreshRow(lease(), HOUR);
        enqueue(count, n -> n == 0 ? message(n) : message(n).withDelay(HOUR));
        update("UPDATE outbox_message SET created_at = created_at - INTERVAL '1' HOUR");
        park(count);
        holdKey(count, HOUR);
        long scheduled = Math.max(count - 1, 0);

        Backlog backlog = monitor().backlog(ALL);

        assertThat(counts(backlog)).containsExactly(2L * count - scheduled, scheduled, (long) count, count + 1L);
        assertThat(backlog.oldestAge()).isCloseTo(count == 0 ? Duration.ZERO : HOUR, SLACK);
        assertThat(counts(monitor().backlog(5)))
                .isEqualTo(counts(backlog).stream().map(all -> Math.min(all, 5)).toList());
    }

    @NoneOneAndMany
    default void heldKeysDescribesARelaysHolds(int count) {
        enqueue(count);
        holdEachFreshRow(lease(), HOUR);

        List<HeldKey> held = monitor().heldKeys(null, 20).items();

        assertThat(held)
                .map(
                        HeldKey::subscription,
                        HeldKey::orderingKey,
                        HeldKey::messageId,
                        HeldKey::parkedId,
                        HeldKey::attempts,
                        HeldKey::error,
                        HeldKey::waiting)
                .isEqualTo(times(Math.min(count, 20), n -> tuple(null, key(n), id(n), null, 2, "no route", 1L)));
        held.forEach(key -> assertFromNow(key.since(), Duration.ZERO));
    }

    @NoneOneAndMany
    default void heldKeysNamesTheParkedMessageAndCountsThoseBehindIt(int count) {
        holds().park(failure(BILLING, message(0)));
        holds().join(BILLING, key(0), times(count, n -> received(message(n + 1).withOrderingKey(key(0)))));

        assertThat(monitor().heldKeys(null, 20).items())
                .map(
                        HeldKey::subscription,
                        HeldKey::orderingKey,
                        HeldKey::messageId,
                        HeldKey::parkedId,
                        HeldKey::attempts,
                        HeldKey::waiting)
                .containsExactly(tuple("billing", key(0), id(0), parking().lastId(), 3, (long) count));
    }

    @Test
    default void pagesOfHeldKeysHaveEachKeyOfRelaysAndSubscriptionsOnce() {
        holdKey(0, HOUR);
        enqueue(4, n -> message(n + 1));
        holdEachFreshRow(lease(), HOUR);
        holds().park(failure(BILLING, message(5)));

        List<HeldKey> held = allPages(position -> monitor().heldKeys(position, 2));

        assertThat(held).map(HeldKey::orderingKey).containsExactlyInAnyOrderElementsOf(keys(6));
        assertThat(held)
                .filteredOn(key -> key.nextAttemptAt() == null)
                .map(HeldKey::orderingKey)
                .containsExactly(key(5));
        assertThat(monitor().heldKeyCount(ALL)).isEqualTo(6);
        assertThat(monitor().heldKeyCount(5)).isEqualTo(5);
    }

    @Test
    default void pagesOfScheduledMessagesGoOnAmongThoseOfOneTime() {
        Instant first = Instant.now().plus(HOUR).truncatedTo(MICROS);
        enqueue(7, n -> message(n).withDeliverAt(first.plus(n / 3, MICROS)));

        assertThat(allPages(position -> monitor().scheduled(position, 2)))
                .map(ScheduledMessage::messageId)
                .isEqualTo(ids(7));
    }

    @NoneOneAndMany
    default void failingDestinationsSayWhyAndUntilWhen(int count) {
        enqueue(count);
        holdEachFreshRow(lease(), HOUR);

        List<FailingDestination> failing = monitor().failingDestinations();

        assertThat(failing)
                .map(one -> tuple(one.exchange(), one.routingKey(), one.error(), one.attempts(), one.messages()))
                .isEqualTo(times(
                        Math.min(count, 1), n -> tuple("orders", "created", "no route", 2, Math.min(count, 1000L))));
        failing.forEach(one -> assertFromNow(one.nextAttemptAt(), HOUR));
    }

    private static <T> List<T> allPages(Function<String, Page<T>> read) {
        return Stream.iterate(
                        read.apply(null),
                        Objects::nonNull,
                        page -> page.next() == null ? null : read.apply(page.next()))
                .flatMap(page -> page.items().stream())
                .toList();
    }

    @NoneOneAndMany
    default void parkedByCauseHasEveryCause(int count) {
        park(count);

        assertThat(monitor().parkedByCause(ALL))
                .isEqualTo(Stream.of(ParkCause.values())
                        .collect(Collectors.toMap(cause -> cause, cause -> cause == ParkCause.EXHAUSTED ? count : 0L)));
        assertThat(monitor().parkedByCause(5)).containsEntry(ParkCause.EXHAUSTED, Math.min(count, 5L));
    }

    @NoneOneAndMany
    default void scheduledListsTheSoonestFirst(int count) {
        Instant latest = Instant.now().plus(HOUR).truncatedTo(MICROS);
        enqueue(count + 1, n -> n < count ? message(n).withDeliverAt(latest.minusSeconds(n)) : message(n));

        assertThat(monitor().scheduled(null, 10).items())
                .map(
                        ScheduledMessage::messageId,
                        ScheduledMessage::exchange,
                        ScheduledMessage::routingKey,
                        ScheduledMessage::orderingKey,
                        ScheduledMessage::deliverAt)
                .isEqualTo(times(Math.min(count, 10), n -> count - 1 - n).stream()
                        .map(n -> tuple(id(n), "orders", "created", key(n), latest.minusSeconds(n)))
                        .toList());
    }

    private List<Long> counts(Backlog backlog) {
        return List.of(backlog.pending(), backlog.scheduled(), backlog.parked(), backlog.held());
    }
}
