package io.rabbitoutbox.systemtests.bounded;

import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.lookup.TraceEvent.Kind;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Service;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Look-ups and the purge on large tables, whose times it prints. {@code -Dbacklog=1000000} gives the tables their full size,
 * with five times as many kept messages, and {@code -Dengine=MARIADB} or {@code MYSQL} runs it there.
 */
@Timeout(1800)
class LookupCostTest {
    private static final boolean FULL_SIZE = Integer.getInteger("backlog") != null;
    private static final int WAITING = Integer.getInteger("backlog", 50_010);
    private static final int KEPT = FULL_SIZE ? 5 * WAITING : 10_010;
    private static final int FILL_ROWS = 250_000;
    private static final String FUTURE = "TIMESTAMP '2100-01-01 00:00:00'";
    private static final String NAMES =
            "'orders', 'placed', CONCAT('m-', seq), CONCAT('k-', MOD(seq, 1000)), REPEAT('x', 256)";

    @AutoClose
    private final Service service = new Service(Engine.chosenOr(Engine.POSTGRES));

    private final Lookup lookup = Lookup.of(service.store);

    @Test
    void aLookUpReadsBothEndsOfALargeTableAndSaysSo() {
        String correlation = "CONCAT('{\"correlationId\":\"c-', seq, '\"}')";
        fill("outbox_message", "from_library, properties", "TRUE, " + correlation, WAITING);
        if (FULL_SIZE) {
            fill("outbox_parked", "attempts, cause, error, properties", "1, 'CAPTURED', '', " + correlation, WAITING);
            insert(
                    "outbox_inbox (subscription, message_id, expires_at)",
                    "CONCAT('s', MOD(seq, 10)), CONCAT('m-', seq), " + FUTURE,
                    3 * WAITING);
        }

        assertThat(lookup.trace("c-1").events()).anyMatch(event -> event.kind() == Kind.WAITING);
        assertThat(lookup.trace("m-" + WAITING).events()).anyMatch(event -> event.kind() == Kind.WAITING);
        Trace middle = lookup.trace("c-" + WAITING / 2);
        assertThat(middle.events()).isEmpty();
        assertThat(middle.gaps())
                .map(Trace.Gap::text)
                .anyMatch(text ->
                        text.startsWith("Of the messages in the outbox, only the oldest and the newest 25,000"));
        time(WAITING + " waiting and parked, by id", n -> "m-" + n);
        time(WAITING + " waiting and parked, by key", n -> "k-" + n);
    }

    @Test
    void keptMessagesAreFoundByIndexAndPurgedBatchAfterBatch() {
        fill(
                "outbox_sent_message",
                "id, created_at, sent_at, expires_at, correlation_id, causation_id",
                "seq, CURRENT_TIMESTAMP, CURRENT_TIMESTAMP, TIMESTAMP '2001-01-01 00:00:00',"
                        + " CONCAT('c-', seq), CASE WHEN MOD(seq, 2) = 0 THEN CONCAT('m-', seq - 1) END",
                KEPT);

        assertThat(lookup.trace("c-4001").events())
                .filteredOn(event -> event.kind() == Kind.SENT)
                .map(event -> event.message().messageId())
                .containsExactly("m-4001", "m-4002");
        time(KEPT + " kept, by id", n -> "m-" + n * (KEPT / 30));
        time(KEPT + " kept, by correlation id", n -> "c-" + n * (KEPT / 31));
        time(KEPT + " kept, by key", n -> "k-" + n);
        time(KEPT + " kept, unknown word", n -> "unknown-" + n);
        long start = System.nanoTime();
        assertThat(SentMessages.of(service.store)
                        .count(SentFilter.all().withTypes("placed"))
                        .count())
                .isEqualTo(KEPT);
        report("count of " + KEPT + " kept by type", System.nanoTime() - start);

        start = System.nanoTime();
        service.start(service.relay());
        eventually()
                .atMost(Duration.ofMinutes(FULL_SIZE ? 20 : 1))
                .pollInterval(Duration.ofMillis(200))
                .until(() -> service.column("SELECT MAX(id) FROM outbox_sent_message")
                                .get(0)
                        == null);
        report("purge of " + KEPT + " kept", System.nanoTime() - start);
    }

    private void fill(String table, String columns, String values, int rows) {
        insert(
                table + " (" + columns + ", exchange, routing_key, message_id, ordering_key, payload)",
                values + ", " + NAMES + (service.engine == Engine.POSTGRES ? "::bytea" : ""),
                rows);
    }

    private void insert(String into, String values, int rows) {
        for (int from = 1; from <= rows; from += FILL_ROWS) {
            int to = Math.min(rows, from + FILL_ROWS - 1);
            String numbers = service.engine == Engine.POSTGRES
                    ? "generate_series(" + from + ", " + to + ") seq"
                    : "(SELECT n + " + (from - 1) + " AS seq FROM JSON_TABLE(CONCAT('[', REPEAT('0,', " + (to - from)
                            + "), '0]'), '$[*]' COLUMNS (n FOR ORDINALITY)) ones) numbers";
            service.execute("INSERT INTO " + into + " SELECT " + values + " FROM " + numbers);
        }
    }

    private void time(String what, IntFunction<String> word) {
        if (FULL_SIZE) {
            List<Long> times = IntStream.rangeClosed(1, 21)
                    .mapToObj(n -> {
                        long start = System.nanoTime();
                        lookup.trace(word.apply(n));
                        return System.nanoTime() - start;
                    })
                    .sorted()
                    .toList();
            report("look-up among " + what + ", median", times.get(10));
            report("look-up among " + what + ", slowest", times.get(20));
        }
    }

    private void report(String what, long nanos) {
        if (FULL_SIZE) {
            System.out.printf("%s: %s: %d ms%n", service.engine, what, nanos / 1_000_000);
        }
    }
}
