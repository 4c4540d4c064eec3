package io.rabbitoutbox.jdbc.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoUnit.MICROS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.admin.Timetable.Kind;
import io.rabbitoutbox.jdbc.admin.Timetable.Wait;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.RelayStore.Changes;
import io.rabbitoutbox.spi.store.RelayStore.DueHold;
import io.rabbitoutbox.spi.store.RelayStore.Park;
import io.rabbitoutbox.spi.store.RelayStore.Range;
import io.rabbitoutbox.spi.store.RelayStore.Row;
import io.rabbitoutbox.spi.store.RelayStore.Writers;
import io.rabbitoutbox.spi.store.RowsLocked;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a relay reads and records. */
interface RelayContract extends Fixture {
    @NoneOneAndMany
    default void freshHonoursRangesSkippedIdsAndTheLimit(int count) {
        List<Long> ids = enqueue(count);
        enqueue(1, n -> message(n).withDelay(HOUR));
        Lease lease = lease();
        List<Range> all = List.of(new Range(1, Long.MAX_VALUE));
        List<Long> even = times((count + 1) / 2, n -> ids.get(2 * n));
        List<Long> odd = times(count / 2, n -> ids.get(2 * n + 1));
        List<Range> some = Stream.concat(Stream.of(0L), first(50, even).stream())
                .map(id -> new Range(id, id))
                .toList();

        assertThat(rowIds(fresh(lease))).isEqualTo(ids);
        assertThat(rowIds(relay().fresh(lease, all, List.of(), 10))).isEqualTo(first(10, ids));
        assertThat(rowIds(relay().fresh(lease, all, even, ALL))).isEqualTo(odd);
        assertThat(rowIds(relay().fresh(lease, some, List.of(), ALL))).isEqualTo(first(50, even));
    }

    @NoneOneAndMany
    default void eachRowAndHoldBelongsToThePartitionOfItsSlot(int count) {
        List<Long> ids = enqueue(count, n -> message(n).withOrderingKey(n % 2 == 0 ? key(n) : null));
        List<Long> seen = new ArrayList<>();
        for (int partition = 0; partition < 3; partition++) {
            Lease lease = lease(3, partition);
            List<Row> rows = fresh(lease);
            holdEachFreshRow(lease, HOUR);

            assertThat(rows.stream().map(row -> row.slot() % 3).toList())
                    .isEqualTo(Collections.nCopies(rows.size(), (long) partition));
            assertThat(holdIds(lease, LANE)).isEqualTo(rowIds(rows));
            seen.addAll(rowIds(rows));
        }

        assertThat(seen.stream().sorted().toList()).isEqualTo(ids);
    }

    @NoneOneAndMany
    default void isEmptyFromSeesScheduledRowsToo(int count) {
        List<Long> ids = enqueue(count, n -> message(n).withDelay(HOUR));
        long last = count == 0 ? 0 : ids.get(count - 1);

        assertThat(relay().isEmptyFrom(last)).isEqualTo(count == 0);
        assertThat(relay().isEmptyFrom(last + 1)).isTrue();
    }

    @NoneOneAndMany
    default void onlyPostgresKnowsTheOpenWriters(int count) throws SQLException {
        List<Long> ids = enqueue(count);
        long highest = count == 0 ? 0 : ids.get(count - 1);
        try (Connection writer = pool().getConnection()) {
            boolean postgres = writer.getMetaData().getDatabaseProductName().equals("PostgreSQL");
            writer.setAutoCommit(false);
            insert(writer, List.of(message(0)));

            assertThat(relay().writers(0)
                            .map(found -> tuple(found.highestId(), found.open().size())))
                    .isEqualTo(postgres ? Optional.of(tuple(highest, 1)) : Optional.empty());
            writer.rollback();
            assertThat(relay().writers(0))
                    .isEqualTo(postgres ? Optional.of(new Writers(highest, Map.of())) : Optional.empty());
        }
    }

    @NoneOneAndMany
    default void onlyInnoDbShowsUncommittedRowsAndOnlyToThatRead(int count) throws SQLException {
        List<Long> ids = enqueue(count);
        Lease lease = lease();
        List<Range> all = List.of(new Range(1, Long.MAX_VALUE));
        try (Connection writer = pool().getConnection()) {
            boolean innoDb = writer.getMetaData().getDatabaseProductName().startsWith("M");
            writer.setAutoCommit(false);
            insert(writer, List.of(message(0)));

            Optional<RelayStore.DirtyRead> written = relay().dirtyRead(lease, all, ALL);

            assertThat(written.map(found -> found.ids().size()))
                    .isEqualTo(innoDb ? Optional.of(count + 1) : Optional.empty());
            written.ifPresent(found -> {
                assertThat(found.upTo()).isGreaterThanOrEqualTo(found.ids().get(count));
                assertThat(relay().dirtyRead(lease, all, 1))
                        .contains(new RelayStore.DirtyRead(found.ids().get(0), first(1, found.ids())));
            });
            assertThat(relay().dirtyRead(new Lease("", 1, lease.epochs(), lease.serverRun() + 1), all, ALL))
                    .isEmpty();
            assertThat(rowIds(fresh(lease))).isEqualTo(ids);
            writer.rollback();
        }
    }

    @NoneOneAndMany
    default void aheadPassesObstaclesButNoEarlierRowOfAKey(int count) {
        Message good = Message.to("good", "é", new byte[0]).withId("id");
        Message missing = Message.to("missing", "", new byte[0]).withId("id");
        enqueue(count, n -> switch (n % 3) {
            case 0 -> missing.withOrderingKey("behind ");
            case 1 -> good.withOrderingKey("hot");
            default -> Message.to("good", "fullé", new byte[0]).withId("id");
        });
        List<Long> ids = enqueue(
                        5,
                        n -> n == 4
                                ? missing.withOrderingKey("free")
                                : good.withOrderingKey(n == 0 ? "behind " : n == 1 ? null : "free"))
                .subList(count, count + 5);
        RelayStore.Obstacles obstacles =
                new RelayStore.Obstacles(List.of("hot"), List.of("missing"), List.of("good fullé"));
        Lease lease = lease();

        assertThat(relay().ahead(lease, 1, 1, obstacles, 10))
                .isEqualTo(new RelayStore.Ahead(ids.subList(count == 0 ? 0 : 1, 4), ids.get(4), false));
        assertThat(relay().ahead(lease, ids.get(0), ids.get(0), obstacles, 2))
                .isEqualTo(new RelayStore.Ahead(first(2, ids), ids.get(1), true));
        assertThat(relay().ahead(lease, 1, ids.get(3), obstacles, 10).ids()).isEmpty();
    }

    @Test
    default void writesGiveUpOnLockedRowsWhichAreThenListed() throws SQLException {
        List<Long> ids = enqueue(MANY);
        Lease lease = lease();
        Changes park = new Changes();
        park.parked().add(new Park(ids.get(1), RelayStore.NO_HOLD, ParkCause.INVALID, 1, "bad"));
        try (Connection operator = pool().getConnection();
                Statement statement = operator.createStatement()) {
            operator.setAutoCommit(false);
            statement.execute("DELETE FROM outbox_message WHERE id = " + ids.get(1));

            assertThatThrownBy(() -> relay().delete(lease, ids)).isInstanceOf(RowsLocked.class);
            assertThatThrownBy(() -> relay().record(lease, park)).isInstanceOf(RowsLocked.class);
            assertThat(relay().locked(inLongList(ids)))
                    .containsExactly(new RelayStore.Locked(ids.get(1), key(1), true));
            operator.rollback();
        }

        assertThat(relay().locked(ids)).isEmpty();
        assertThat(timetable().outboxIds()).isEqualTo(ids);
    }

    @Test
    default void writesGiveUpOnLockedHoldsWhichAreThenListed() throws SQLException {
        List<Long> ids = enqueue(2);
        Lease lease = lease();
        Changes create = new Changes();
        Changes set = new Changes();
        for (long id : ids) {
            create.created().add(new RelayStore.NewHold(id, null, id));
            set.states().add(RelayStore.HoldState.ready(id, id));
        }
        relay().record(lease, create);
        try (Connection operator = pool().getConnection();
                Statement statement = operator.createStatement()) {
            operator.setAutoCommit(false);
            statement.execute("DELETE FROM outbox_relay_hold WHERE id = " + ids.get(1));

            assertThatThrownBy(() -> relay().record(lease, set)).isInstanceOf(RowsLocked.class);
            assertThat(relay().lockedHolds(inLongList(ids))).containsExactly(ids.get(1));
            operator.rollback();
        }

        assertThat(relay().lockedHolds(ids)).isEmpty();
    }

    @NoneOneAndMany
    default void loadReturnsTheRowsThatExist(int count) {
        List<Long> ids = enqueue(count);

        Map<Long, RelayStore.Content> contents = relay().load(inLongList(ids));

        assertThat(contents).hasSize(count);
        assertThat(times(
                        count, n -> new String(decoded(contents.get(ids.get(n))).payload(), UTF_8)))
                .isEqualTo(ids(count));
        assertThat(relay().load(List.of())).isEmpty();
    }

    @NoneOneAndMany
    default void deleteRemovesJustTheGivenRows(int count) {
        List<Long> ids = enqueue(count + 1);

        relay().delete(lease(), List.of());
        relay().delete(lease(), inLongList(first(count, ids)));

        assertThat(timetable().outboxIds()).containsExactly(ids.get(count));
    }

    @Test
    default void aLeaseFromAnotherRunOfTheServerReadsAndChangesNothing() {
        List<Long> ids = enqueue(1);
        Lease current = lease();
        Lease earlier = new Lease(current.owner(), 1, current.epochs(), current.serverRun() + 1);

        relay().delete(earlier, ids);

        assertThat(fresh(earlier)).isEmpty();
        assertThat(List.of(relay().owns(earlier), relay().record(earlier, new Changes())))
                .containsOnly(false);
        assertThat(rowIds(fresh(current))).isEqualTo(ids);
    }

    @NoneOneAndMany
    default void tablesInGoodOrderPassTheChecksUnchanged(int count) {
        List<Long> ids = enqueue(count);
        Lease lease = lease();

        relay().requireSoundTables();
        relay().requireRisingIds();

        assertThat(relay().owns(lease)).isTrue();
        assertThat(timetable().outboxIds()).isEqualTo(ids);
    }

    @Test
    default void anEarlierEpochOwnsAndRecordsNothing() {
        List<Long> ids = enqueue(1);
        Lease stale = lease();
        Lease current = lease();
        Changes changes = new Changes();
        changes.parked().add(new Park(ids.get(0), RelayStore.NO_HOLD, ParkCause.INVALID, 1, "bad"));

        assertThat(List.of(relay().owns(stale), relay().record(stale, changes), relay().owns(current)))
                .containsExactly(false, false, true);
        assertThat(timetable().outboxIds()).isEqualTo(ids);
    }

    @NoneOneAndMany
    default void recordPutsRowsInHoldsOfTheirOwn(int count) {
        List<Long> ids = enqueue(count);
        Lease lease = lease();

        holdEachFreshRow(lease, HOUR);

        assertThat(fresh(lease)).isEmpty();
        assertThat(relay().lanes()).isEqualTo(first(count, List.of(LANE)));
        assertThat(holdIds(lease, LANE)).isEqualTo(ids);
        assertThat(relay().holds(lease, LANE, null, 10))
                .hasSize(Math.min(count, 10))
                .allSatisfy(hold -> {
                    assertThat(tuple(hold.headId(), hold.attempts())).isEqualTo(tuple(hold.id(), 2));
                    assertFromNow(hold.dueAt(), HOUR);
                    assertFromNow(hold.now(), Duration.ZERO);
                });
        assertThat(relay().holds(lease, LANE, Instant.now().plus(HOUR).minus(SLACK), ALL))
                .hasSize(count);
        assertThat(relay().holds(lease, LANE, Instant.now().plus(HOUR).plus(SLACK), ALL))
                .isEmpty();
        assertThat(messageIds(relay().held(ids, 0, ALL))).isEqualTo(ids(count));
    }

    @ParameterizedTest(name = "{0} rows")
    @ValueSource(ints = {0, 1, 3, MANY})
    default void laterRowsOfAHeldKeyNameItsHoldAndJoinIt(int count) {
        long hold = enqueue(1).get(0);
        Lease lease = lease();
        holdEachFreshRow(lease, HOUR);
        List<Long> line = enqueue(count, n -> message(n + 1).withOrderingKey(key(0)));
        enqueue(1, n -> message(n).withOrderingKey(key(0) + " "));

        assertThat(fresh(lease).stream().map(Row::holdId).toList())
                .isEqualTo(times(count + 1, n -> n < count ? hold : RelayStore.NO_HOLD));
        record(lease, changes -> changes.joining().put(hold, line.subList(1, line.size())));

        assertThat(fresh(lease)).hasSize(1);
        assertThat(rowIds(relay().held(List.of(hold), 0, ALL))).isEqualTo(line);
        assertThat(rowIds(relay().held(List.of(hold), hold + 1, 2))).isEqualTo(first(2, line.subList(1, line.size())));
    }

    @NoneOneAndMany
    default void recordParksRowsWithTheirReasons(int count) {
        List<Long> ids = enqueue(count);

        record(
                lease(),
                changes -> changes.parked()
                        .addAll(times(
                                count,
                                n -> new Park(
                                        ids.get(n),
                                        RelayStore.NO_HOLD,
                                        ParkCause.INVALID,
                                        1,
                                        n < 2 ? "bad " + n : "bad"))));

        assertThat(timetable().outboxIds()).isEmpty();
        assertThat(parked().stream()
                        .map(row -> tuple(row.messageId(), row.cause(), row.error(), row.holdsKey()))
                        .toList())
                .isEqualTo(times(count, n -> tuple(id(n), ParkCause.INVALID, n < 2 ? "bad " + n : "bad", false)));
    }

    @NoneOneAndMany
    default void aHoldWhoseRowIsParkedIsInNoLane(int count) {
        enqueue(count);
        Lease lease = lease();

        holdEachFreshRow(lease, null);

        assertThat(holdIds(lease, LANE)).isEmpty();
        assertThat(parked()).hasSize(count).allMatch(ParkedMessage::holdsKey);
    }

    @NoneOneAndMany
    default void aHoldWhoseRowWasSentMeanwhileBecomesDueInsteadOfParking(int count) {
        List<Long> ids = enqueue(count);
        Lease lease = lease();
        holdEachFreshRow(lease, HOUR);
        relay().delete(lease, ids);

        record(lease, changes -> ids.forEach(id -> changes.parked().add(new Park(id, id, ParkCause.RETURNED, 3, ""))));

        assertThat(parked()).isEmpty();
        assertThat(holdIds(lease, RelayStore.READY_LANE)).isEqualTo(ids);
    }

    @NoneOneAndMany
    default void recordReleasesOnlyEmptyHolds(int count) {
        List<Long> ids = enqueue(count + 1);
        Lease lease = lease();
        holdEachFreshRow(lease, HOUR);
        relay().delete(lease, first(count, ids));

        record(lease, changes -> changes.releasedIfEmpty().addAll(inLongList(ids)));

        assertThat(holdIds(lease, LANE)).containsExactly(ids.get(count));
    }

    @NoneOneAndMany
    default void nextScheduledFindsTheEarliestToTheMicrosecond(int count) {
        Instant earliest = Instant.now().plus(HOUR).truncatedTo(MICROS);
        enqueue(count, n -> message(n).withDeliverAt(earliest.plusSeconds(count - 1 - n)));

        assertThat(relay().nextScheduled(null)).hasSize(Math.min(count, 1)).allSatisfy(next -> {
            assertThat(next.dueAt()).isEqualTo(earliest);
            assertFromNow(next.now(), Duration.ZERO);
        });
        assertThat(relay().nextScheduled(earliest.plus(1, MICROS)))
                .map(RelayStore.NextScheduled::dueAt)
                .isEqualTo(count > 1 ? List.of(earliest.plusSeconds(1)) : List.of());
    }

    @NoneOneAndMany
    default void promoteMakesDueRowsFreshInTheOrderOfTheirTimes(int count) {
        List<Long> scheduled = enqueue(count, n -> message(n).withDelay(HOUR));
        update("UPDATE outbox_message SET deliver_at = created_at - INTERVAL '1' DAY");
        if (count > 0) {
            timetable()
                    .move(
                            new Wait(Kind.SCHEDULED, scheduled.get(count - 1), null, null),
                            Instant.now().minus(Duration.ofDays(9)));
        }
        enqueue(2, n -> n == 0 ? message(MANY) : message(n).withDelay(HOUR));

        assertThat(relay().promote(Instant.EPOCH, 1)).isEqualTo(Math.min(count, 1));
        assertThat(relay().promote(Instant.EPOCH, ALL)).isEqualTo(Math.max(count - 1, 0));

        assertThat(messageIds(fresh(lease())))
                .isEqualTo(times(count + 1, n -> id(n == 0 ? MANY : n == 1 ? count - 1 : n - 2)));
        assertThat(timetable().waits()).hasSize(1);
    }

    @NoneOneAndMany
    default void purgeKeyLocksDeletesOnlyIdleOnes(int count) {
        enqueue(count);
        update("UPDATE outbox_key SET used_at = used_at - INTERVAL '1' HOUR");
        enqueue(1, n -> message(MANY));

        for (String after = ""; after != null; ) {
            after = relay().purgeKeyLocks(after);
        }

        assertThat(rows("outbox_key")).isOne();
    }

    private List<Long> rowIds(List<Row> rows) {
        return rows.stream().map(Row::id).toList();
    }

    private List<Long> holdIds(Lease lease, int lane) {
        return relay().holds(lease, lane, null, ALL).stream()
                .map(DueHold::id)
                .sorted()
                .toList();
    }
}
