package io.rabbitoutbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.LeaseStore;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.spi.StorePorts;
import java.sql.Connection;
import java.sql.SQLException;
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

    private static Lease take(LeaseStore leases, String owner) {
        LeaseStore.Partition partition = leases.view().partitions().get(0);
        assertThat(leases.assign(partition, owner)).isTrue();
        return new Lease(
                owner, 1, Map.of(0, partition.epoch() + 1), leases.view().serverRun());
    }
}
