package io.rabbitoutbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Tables;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts, in the server's own statistics, the rows that polls and searches read beside a backlog that must wait. */
class PollCostTest {
    private static final int ROWS = 10_000;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPollReadsNeitherWaitingRowsNorWhatAnOldSnapshotKeeps(boolean postgres) throws SQLException {
        try (Database database = (postgres ? Servers.postgres() : Servers.mariadb()).newDatabase();
                Connection connection = database.connect();
                Connection oldSnapshot = database.connect()) {
            StorePorts store = OneConnection.migratedStore(connection);
            Dialect.execute(connection, postgres ? "ANALYZE" : "ANALYZE TABLE outbox_message, outbox_relay_hold");
            for (int i = 0; i < 20; i++) {
                // The plans are now cached for empty tables.
                polls(store, 1).values().forEach(Runnable::run);
            }
            oldSnapshot.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            oldSnapshot.setAutoCommit(false);
            Dialect.execute(oldSnapshot, "SELECT * FROM outbox_message");
            String series = " FROM " + (postgres ? "generate_series(1, " + ROWS + ") seq" : "seq_1_to_" + ROWS);
            String insert =
                    "INSERT INTO outbox_message (exchange, routing_key, payload, ordering_key, hold_id, deliver_at) SELECT '', '', '', ";
            Dialect.execute(connection, insert + "NULL, NULL, NULL" + series);
            Dialect.execute(connection, "DELETE FROM outbox_message");
            if (postgres) {
                assertDeletesUseThePrimaryKey(connection);
            }
            for (String sql : List.of(
                    insert + "'blocked', 1, NULL" + series,
                    insert + "NULL, NULL, TIMESTAMP '2100-01-01 00:00:00'" + series,
                    "INSERT INTO outbox_relay_hold (id, slot, lane, due_at) SELECT seq, 0, 7, TIMESTAMP '2100-01-01 00:00:00'"
                            + series,
                    insert + "'other', NULL, NULL" + series,
                    "INSERT INTO outbox_subscription_hold (subscription, due_at) SELECT 's', TIMESTAMP '2100-01-01 00:00:00'"
                            + series,
                    "INSERT INTO outbox_held_message (hold_id, exchange, routing_key, payload) SELECT 1, '', '', ''"
                            + series,
                    "INSERT INTO outbox_parked (attempts, cause, error, exchange, routing_key, payload) SELECT 0, 'INVALID', '', '', '', ''"
                            + series,
                    "INSERT INTO outbox_inbox (subscription, message_id, expires_at) SELECT 's', seq, TIMESTAMP '2100-01-01 00:00:00'"
                            + series)) {
                Dialect.execute(connection, sql);
            }
            assertThat(store.relay().writers(0).map(RelayStore.Writers::open).orElse(Map.of()))
                    .as("a reader is no writer")
                    .isEmpty();

            Map<String, Runnable> polls = polls(store, ROWS + 1);
            if (!postgres) {
                // On PostgreSQL this walks what the snapshot keeps, and is made rarer the longer it takes.
                polls.put("backlog", () -> store.monitor().backlog(10));
            }
            Map<String, Long> costs = new TreeMap<>();
            for (Map.Entry<String, Runnable> poll : polls.entrySet()) {
                long before = rowsRead(connection, postgres);
                poll.getValue().run();
                costs.put(poll.getKey(), rowsRead(connection, postgres) - before);
            }

            assertThat(costs.get("fresh")).isGreaterThanOrEqualTo(10);
            costs.values().removeIf(rows -> rows < ROWS / 10);
            assertThat(costs).as("polls that read a backlog").isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aKeptMessageIsFoundByItsIdOrKeyWithoutReadingTheOthers(boolean postgres) throws SQLException {
        try (Database database = (postgres ? Servers.postgres() : Servers.mariadb()).newDatabase();
                Connection connection = database.connect()) {
            SentMessages sent = SentMessages.of(OneConnection.migratedStore(connection));
            Dialect.execute(
                    connection,
                    "INSERT INTO outbox_sent_message (id, created_at, sent_at, expires_at, exchange, routing_key, payload,"
                            + " message_id, ordering_key) SELECT seq, NOW(), NOW(), NOW(), '', '', '', CONCAT('m', seq),"
                            + " CONCAT('k', seq) FROM "
                            + (postgres ? "generate_series(1, " + ROWS + ") seq" : "seq_1_to_" + ROWS));

            for (SentFilter filter : List.of(
                    SentFilter.all().withMessageId("m7"), SentFilter.all().withOrderingKey("k7"))) {
                long before = rowsRead(connection, postgres);
                assertThat(sent.count(filter).count()).isOne();
                assertThat(sent.resend(filter)).isOne();
                assertThat(rowsRead(connection, postgres) - before)
                        .as("rows read for the %s", filter)
                        .isLessThan(ROWS / 10);
            }
        }
    }

    /** No counter shows the deleted rows that a scan of a whole index walks over. */
    @Test
    void mysqlReadsRangesOfAnOutboxThatLooksEmpty() throws SQLException {
        try (Database database = Servers.mysql().newDatabase();
                Connection connection = database.connect()) {
            OneConnection.migratedStore(connection);
            Dialect mysql = new io.rabbitoutbox.jdbc.sql.Database(
                            null, new Tables(null, Tables.DEFAULT_PREFIX), null, null)
                    .dialectNamed("mysql");
            for (String statement : List.of("relay.next_scheduled", "relay.dirty_read")) {
                List<String> access = mysql.plain("EXPLAIN FORMAT=TRADITIONAL "
                                + mysql.statements().get(statement))
                        .define("since", "IS NOT NULL")
                        .define("owned", "")
                        .define("from", 1)
                        .define("below", 9000)
                        .define("ranges", "m.id IN (1) OR m.id BETWEEN 8000 AND 10000")
                        .define("limit", 1000)
                        .read(connection, row -> row.text("type"));

                assertThat(access).as(statement).containsExactly("range");
            }
        }
    }

    /** With pages but no rows in the statistics, every index looks as good. A wrong one shows only in the plan. */
    private static void assertDeletesUseThePrimaryKey(Connection connection) throws SQLException {
        Dialect.execute(connection, "VACUUM ANALYZE outbox_message");
        Dialect.execute(connection, "SET enable_seqscan = off; SET enable_bitmapscan = off");
        List<String> plan = Jdbi.create(connection)
                .withHandle(handle -> handle.createQuery(
                                "EXPLAIN DELETE FROM outbox_message WHERE id = ANY(CAST(ARRAY[1, 2, 3] AS bigint[]))")
                        .mapTo(String.class)
                        .list());
        assertThat(plan).anyMatch(step -> step.contains("outbox_message_pkey"));
        Dialect.execute(connection, "RESET ALL");
    }

    private static Map<String, Runnable> polls(StorePorts store, long fromId) {
        RelayStore relay = store.relay();
        Lease lease = new Lease("relay", 1, Map.of(0, 1L), store.leases().view().serverRun());
        Subscriber subscriber = new Subscriber("s", Duration.ofDays(1));
        List<RelayStore.Range> gaps =
                List.of(new RelayStore.Range(fromId, fromId + 5), new RelayStore.Range(fromId + 9, Long.MAX_VALUE));
        Map<String, Runnable> polls = new TreeMap<>();
        polls.put(
                "fresh",
                () -> relay.fresh(lease, List.of(new RelayStore.Range(fromId, Long.MAX_VALUE)), List.of(), 10));
        polls.put("fresh with gaps", () -> relay.fresh(lease, gaps, List.of(fromId), 10));
        polls.put("next scheduled", () -> relay.nextScheduled(null));
        polls.put("promote", () -> relay.promote(Instant.EPOCH, 10));
        polls.put("lanes", relay::lanes);
        List<Long> someIds = LongStream.range(fromId, fromId + 50).boxed().toList();
        polls.put("load", () -> relay.load(someIds));
        polls.put("delete", () -> relay.delete(lease, someIds));
        polls.put("holds", () -> List.of(RelayStore.READY_LANE, 7).forEach(lane -> relay.holds(lease, lane, null, 10)));
        polls.put("one hold's rows", () -> relay.held(List.of(1L), 0, 10));
        polls.put("several holds' rows", () -> relay.held(List.of(1L, 2L, 3L), 0, 10));
        polls.put("next due", () -> store.holds().nextDue(List.of("a", "s", "z"), null));
        polls.put("claim", () -> store.holds().claim(subscriber, Instant.EPOCH, 10, Duration.ZERO));
        polls.put("slice", () -> store.holds().read(new HoldStore.Claimed(1, 0, "k", 0, 0, 0, false)));
        polls.put("purge", store.inbox()::purge);
        polls.put("parked by cause", () -> store.monitor().parkedByCause(10));
        return polls;
    }

    private static long rowsRead(Connection connection, boolean postgres) throws SQLException {
        Dialect.execute(connection, postgres ? "SELECT pg_stat_force_next_flush()" : "DO 0");
        String sql = postgres
                ? "SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) + sum(seq_tup_read) FROM pg_stat_user_tables"
                : "SELECT SUM(variable_value) FROM information_schema.session_status WHERE variable_name LIKE 'handler_read%'";
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            result.next();
            return result.getLong(1);
        }
    }
}
