package io.rabbitoutbox.systemtests.operations;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.Service;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Seeded filters against a plain predicate, since a filter that matches too much would discard too much. */
class ParkedFilterTest {
    private static final List<String> TEXTS = List.of(
            "a",
            "A",
            "a ",
            "á",
            "%",
            "_",
            "\\",
            "' OR ''='",
            "?",
            ":after",
            "<IDS>",
            "{now}",
            "$filter",
            "\uD83D\uDC07");

    private final Random random = new Random(1);

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aFilterMatchesItsValuesExactlyAndReadsNoneAsSql(Engine engine) {
        try (Service service = new Service(engine)) {
            service.enqueue(Messages.numbered(
                    60, n -> Message.to(text(), text(), new byte[2]).withId(text())));
            // Too large for this relay, so they are parked without reaching the broker.
            service.start(Relay.builder(
                    JdbcStore.builder(service.pool).maxPayloadBytes(1).build(), service.rabbit));
            List<ParkedMessage> all = service.awaitParked(60);

            for (int n = 0; n < 150; n++) {
                ParkedMessage like = all.get(random.nextInt(all.size()));
                ParkedFilter filter = ParkedFilter.all();
                Stream<ParkedMessage> expected = all.stream();
                if (random.nextInt(4) == 0) {
                    Set<Long> ids =
                            random.longs(random.nextInt(600), -100, 100).boxed().collect(Collectors.toSet());
                    filter = ParkedFilter.ids(ids.stream().mapToLong(id -> id).toArray());
                    expected = expected.filter(parked -> ids.contains(parked.id()));
                }
                if (random.nextBoolean()) {
                    filter = filter.withExchange(like.exchange());
                    expected = expected.filter(parked -> parked.exchange().equals(like.exchange()));
                }
                if (random.nextBoolean()) {
                    filter = filter.withRoutingKey(like.routingKey());
                    expected = expected.filter(parked -> parked.routingKey().equals(like.routingKey()));
                }
                if (random.nextBoolean()) {
                    filter = filter.withMessageId(like.messageId());
                    expected = expected.filter(parked -> parked.messageId().equals(like.messageId()));
                }
                if (random.nextInt(4) == 0) {
                    String part = text();
                    filter = filter.withErrorContaining(part);
                    expected = expected.filter(
                            parked -> parked.error().toLowerCase(Locale.ROOT).contains(part.toLowerCase(Locale.ROOT)));
                }

                assertThat(service.parking.list(filter, 100)).as("%s", filter).isEqualTo(expected.toList());
            }
            for (String unstorable : List.of("\0", "a".repeat(100_000))) {
                ParkedFilter filter = ParkedFilter.all()
                        .withSubscription(unstorable)
                        .withOrderingKey(unstorable)
                        .withErrorContaining(unstorable);
                assertThat(service.parking.count(filter)).isZero();
            }
            assertThat(service.parking.count(
                            ParkedFilter.ids(LongStream.range(0, 10_000).toArray())
                                    .newerThan(ofDays(36_500))))
                    .isEqualTo(60);
        }
    }

    @Test
    void aFilterPastItsLimitsIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> ParkedFilter.ids(new long[10_001]));
        for (Duration age : List.of(ofMillis(-1), ChronoUnit.FOREVER.getDuration())) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ParkedFilter.all().olderThan(age));
        }
    }

    private String text() {
        return TEXTS.get(random.nextInt(TEXTS.size()));
    }
}
