package io.rabbitoutbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The check that stops a relay whose own clock has not told it that its lease is over. */
class LeaseFenceTest {
    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgres", "mariadb"})
    void anEarlierEpochRecordsNothingEvenUnderTheSameOwner(String engine) throws SQLException {
        try (Database database = engine.equals("h2")
                        ? Database.h2()
                        : (engine.equals("postgres") ? Servers.postgres() : Servers.mariadb()).newDatabase();
                Connection connection = database.connect()) {
            StorePorts store = OneConnection.migratedStore(connection);
            Dialect.execute(
                    connection, "INSERT INTO outbox_message (exchange, routing_key, payload) VALUES ('', '', '')");
            store.leases().repartition(1);
            Lease stale = take(store.leases(), "a");
            take(store.leases(), "b");
            Lease current = take(store.leases(), "a");
            RelayStore.Changes park = new RelayStore.Changes();
            park.parked().add(new RelayStore.Park(1, RelayStore.NO_HOLD, ParkCause.RETURNED, 1, "no route"));

            assertThat(List.of(store.relay().owns(stale), store.relay().record(stale, park)))
                    .containsOnly(false);
            assertThat(store.monitor().backlog(10).parked()).isZero();

            assertThat(List.of(store.relay().owns(current), store.relay().record(current, park)))
                    .containsOnly(true);
            assertThat(store.monitor().backlog(10).parked()).isOne();
        }
    }

    /** Emptying the table is what a crash or a promotion does. */
    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgres"})
    void aClaimOnAHoldEndsWithTheServersRun(String engine) throws SQLException {
        try (Database database =
                        engine.equals("h2") ? Database.h2() : Servers.postgres().newDatabase();
                Connection connection = database.connect()) {
            StorePorts store = OneConnection.migratedStore(connection);
            Subscriber subscriber = new Subscriber("s", Duration.ofDays(1));
            store.holds()
                    .retry(
                            subscriber,
                            new Received(Message.to("", "", new byte[0]), "id", "key"),
                            new HoldStore.Retry(Duration.ZERO, 1, ""));
            HoldStore.Claimed claim = store.holds()
                    .claim(subscriber, Instant.EPOCH, 1, Duration.ZERO)
                    .get(0);
            long row = store.holds().read(claim).get(0).id();

            Dialect.execute(connection, "DELETE FROM outbox_server_run");
            store.leases().view();
            store.holds().finish(claim, new HoldStore.Progress(List.of(row), null, null, null));

            assertThat(store.holds().read(claim)).isEmpty();
            assertThat(store.monitor().backlog(10).held()).isOne();
        }
    }

    private static Lease take(LeaseStore leases, String owner) {
        LeaseStore.Partition partition = leases.view().partitions().get(0);
        assertThat(leases.assign(partition, owner)).isTrue();
        return new Lease(
                owner, 1, Map.of(0, partition.epoch() + 1), leases.view().serverRun());
    }
}
