package io.rabbitoutbox.jdbc.outbox;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.jdbc.schema.ServerRun;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.runtime.HostName;
import io.rabbitoutbox.spi.store.LeaseStore;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Update;
import org.jspecify.annotations.Nullable;

/** Heartbeats and leases. Each of their statements commits by itself, so a relay that freezes keeps no lock. */
public final class JdbcLeaseStore implements LeaseStore {
    private static final Duration LONG_DEAD = Duration.ofHours(1);

    private final Database database;

    public JdbcLeaseStore(Database database) {
        this.database = database;
    }

    /** The next heartbeat will wait for the pool as this one has, and maybe longer. */
    @Override
    public Duration heartbeat(Member member, Duration lifetime) {
        return database.poll(handle -> {
            Duration granted = lifetime.plus(database.pool().waited().multipliedBy(3));
            if (!write(handle.createUpdate("lease.renew_relay"), member, granted)) {
                forget(handle, member.name());
                write(handle.createUpdate("lease.add_relay").bind("host", HostName.OWN), member, granted);
            }
            return granted;
        });
    }

    @Override
    public View view() {
        record Row(
                String kind,
                int number,
                @Nullable String name,
                long state,
                @Nullable String destination) {}
        return database.poll(handle -> {
            // This needs a sort, so it goes without the planner settings that the handle would add.
            List<Row> rows = Dialect.of(handle)
                    .plain("lease.view")
                    .read(
                            handle.getConnection(),
                            row -> new Row(
                                    row.text("kind"),
                                    row.integer("n"),
                                    row.optionalText("name"),
                                    row.number("state"),
                                    row.optionalText("destination")));
            long serverRun = rows.get(rows.size() - 1).state;
            return new View(
                    rows.stream()
                            .filter(row -> row.kind.equals("member"))
                            .map(row ->
                                    new Member(requireNonNull(row.name), row.number, row.state == 1, row.destination))
                            .toList(),
                    rows.stream()
                            .filter(row -> row.kind.equals("partition"))
                            .map(row -> new Partition(row.number, row.name, row.state))
                            .toList(),
                    serverRun != 0 ? serverRun : ServerRun.read(handle),
                    rows.stream().anyMatch(row -> row.kind.equals("paused")));
        });
    }

    @Override
    public boolean assign(Partition partition, @Nullable String owner) {
        int changed = database.withHandle(handle -> handle.createUpdate("lease.assign")
                .bind("owner", owner)
                .bind("number", partition.number())
                .bind("epoch", partition.epoch())
                .execute());
        return changed == 1;
    }

    @Override
    public void repartition(int partitions) {
        database.useTransaction(handle -> {
            handle.createQuery("lease.lock_format").mapTo(int.class).list();
            List<Long> epochs =
                    handle.createQuery("lease.lock_all").mapTo(long.class).list();
            if (epochs.size() != partitions) {
                long epoch = epochs.stream().mapToLong(Long::longValue).max().orElse(0) + 1;
                handle.execute("lease.delete_all");
                List<Integer> numbers = IntStream.range(0, partitions).boxed().toList();
                Lists.batch(
                        handle,
                        "lease.add",
                        numbers,
                        (batch, number) -> batch.bind("number", number).bind("epoch", epoch));
            }
        });
    }

    @Override
    public void leave(String name) {
        database.withHandle(handle -> forget(handle, name));
    }

    private static boolean write(Update update, Member member, Duration lifetime) {
        int rows = update.bind("name", member.name())
                .bind("partitions", member.partitions())
                .bind("connected", member.connected())
                .bind("destination", member.destination())
                .bind("lifetime", lifetime)
                .execute();
        return rows > 0;
    }

    private static int forget(Handle handle, String name) {
        List<String> gone = handle.createQuery("lease.relays_to_delete")
                .bind("name", name)
                .bind("dead", LONG_DEAD.negated())
                .mapTo(String.class)
                .list();
        Lists.batch(handle, "lease.delete_relay", gone, (batch, relay) -> batch.bind("name", relay));
        return gone.size();
    }
}
