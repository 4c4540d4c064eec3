package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rabbitoutbox.jdbc.ParkedErrors;
import io.rabbitoutbox.parking.ParkedGroup;
import io.rabbitoutbox.spi.store.Subscriber;
import java.time.Duration;
import java.util.List;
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

    @Test
    default void waitingRetriesAreCountedForTheRelayAndForEachSubscription() {
        enqueue(2);
        holdEachFreshRow(lease(), HOUR);
        holdKey(3, HOUR);

        assertThat(diagnostics().waitingRetries(null)).isEqualTo(2);
        assertThat(diagnostics().waitingRetries(BILLING.name())).isOne();
        assertThat(diagnostics().waitingRetries(SHIPPING.name())).isZero();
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
