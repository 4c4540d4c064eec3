package io.rabbitoutbox.jdbc.contract;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rabbitoutbox.jdbc.ParkedErrors;
import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedGroup;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Subscriber;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sidecar's questions. */
interface DiagnosticsContract extends Fixture {
    @ParameterizedTest(name = "{0} subscriptions")
    @ValueSource(ints = {0, 1, 110})
    default void subscriptionsAreFoundInTheInboxAndTheParkingTable(int count) throws Exception {
        assertThat(diagnostics().subscriptions()).isEmpty();
        park(1);
        for (String name : keys(count)) {
            handle(new Subscriber(name, HOUR), ids(2), List.of());
        }

        assertThat(diagnostics().subscriptions())
                .isEqualTo(first(100, times(count + 1, n -> n == 0 ? "billing" : key(n - 1))));
    }

    @NoneOneAndMany
    default void isScheduledKnowsOnlyMessagesThatWaitForTheirTime(int count) {
        enqueue(count + 1, n -> n < count ? message(n).withDelay(HOUR) : message(n));

        assertThat(diagnostics().isScheduled(id(count - 1))).isEqualTo(count > 0);
        assertThat(diagnostics().isScheduled(id(count))).isFalse();
        assertThat(diagnostics().cancellable(id(count - 1))).isEqualTo(Math.min(count, 1));
        assertThat(diagnostics().cancellable(id(count))).isZero();
    }

    @ParameterizedTest(name = "{0} rows")
    @ValueSource(ints = {0, 1, OVER_A_THOUSAND})
    default void destinationsAreThoseOfTheOldestThousandMessages(int count) {
        enqueue(count, n -> message(n).withDestination(key(n / 500), ""));

        assertThat(diagnostics().destinations()).isEqualTo(first(count, keys(2)));
    }

    @NoneOneAndMany
    default void parkedErrorsAreReadByRangeWithThePatternsOfTheirGroups(int count) {
        park(count);
        ParkedErrors errors = diagnostics().parkedErrors();

        List<ParkedErrors.Range> ranges = errors.ranges(Long.MAX_VALUE);

        assertThat(ranges.stream().mapToLong(ParkedErrors.Range::count).sum()).isEqualTo(count);
        assertThat(ranges.stream().flatMap(range -> errors.lines(range, "UNKNOWN").stream()))
                .hasSize(count)
                .allSatisfy(line -> assertThat(line.text()).startsWith("Order ").isNotEqualTo(line.pattern()))
                .map(ParkedErrors.Line::pattern)
                .hasSameElementsAs(parking().groups(ANY, 10).stream()
                        .map(ParkedGroup::pattern)
                        .toList());
        ranges.forEach(range -> assertThat(errors.lines(range, "other")).isEmpty());
        assertThat(errors.ranges(0)).isEmpty();
    }

    /** MySQL's collation ignores trailing spaces. */
    @Test
    default void aGroupsFilterSelectsAsManyAsWereCountedForIt() {
        List<String> errors = List.of("Failed 1", "Failed 1 ", "Failed 2 ", "failed 1", "Failed 1");
        parking()
                .park(times(
                        errors.size(),
                        n -> new Parked(
                                BILLING,
                                received(message(n).withDestination(n == 4 ? "orders " : "orders", "")),
                                ParkCause.EXHAUSTED,
                                1,
                                errors.get(n))));
        ParkedErrors parked = diagnostics().parkedErrors();

        Map<List<String>, Long> counted = parked.ranges(Long.MAX_VALUE).stream()
                .flatMap(range -> parked.lines(range, "").stream())
                .collect(toMap(line -> List.of(line.exchange(), line.pattern()), ParkedErrors.Line::count, Long::sum));

        assertThat(counted)
                .isNotEmpty()
                .allSatisfy((group, count) -> assertThat(parking()
                                .count(new Conditions(Map.of(
                                        Conditions.Field.EXCHANGE,
                                        group.get(0),
                                        Conditions.Field.ERROR_PATTERN,
                                        group.get(1)))))
                        .isEqualTo(count));
        assertThat(parking().groups(ANY, 10)).hasSize(counted.size());
    }

    @Test
    default void waitingRetriesAreCountedForTheRelayAndForEachSubscription() {
        enqueue(2);
        holdEachFreshRow(lease(), HOUR);
        holdKey(3, HOUR);

        assertThat(diagnostics().waitingRetries(null, null)).isEqualTo(2);
        assertThat(diagnostics().waitingRetries(BILLING.name(), null)).isOne();
        assertThat(diagnostics().waitingRetries(SHIPPING.name(), null)).isZero();
        for (String word : List.of(id(0), key(0))) {
            assertThat(diagnostics().waitingRetries(null, word)).isOne();
            assertThat(diagnostics().waitingRetries(BILLING.name(), word)).isOne();
        }
        assertThat(diagnostics().waitingRetries(null, "other")).isZero();
        assertThat(diagnostics().waitingRetries(BILLING.name(), "other")).isZero();
    }

    /** PostgreSQL reports late, and can then add the rows of earlier tests. */
    @Test
    default void writtenRisesByAtLeastTheRowsWritten() {
        long before = diagnostics().written();

        enqueue(MANY);

        await().atMost(Duration.ofSeconds(30))
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .until(() -> diagnostics().written() >= before + MANY);
    }

    @NoneOneAndMany
    default void theOwnerOfMigratedTablesHasNoProblemsAndTheChecksChangeNoRow(int count) {
        List<Long> ids = enqueue(count);

        assertThat(diagnostics().refusedStatements()).isEmpty();
        assertThat(diagnostics().problems()).isEmpty();
        assertThat(diagnostics().missingTriggersSql()).isEmpty();
        assertThat(timetable().outboxIds()).isEqualTo(ids);
    }
}
