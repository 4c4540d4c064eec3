package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.spi.LeaseStore;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Heartbeats and leases. Each change is a lone statement, so a relay that freezes keeps no lock. */
final class JdbcLeaseStore implements LeaseStore {
    private static final Duration LONG_DEAD = Duration.ofHours(1);

    private final Database database;

    JdbcLeaseStore(Database database) {
        this.database = database;
    }

    @Override
    public void heartbeat(Member member, Duration lifetime) {
        database.prompt(session -> {
            int updated = session.update(
                            "UPDATE outbox_relay SET connected = :connected, destination = :destination, expires_at = {now + :lifetime} WHERE name = :name")
                    .bind("connected", member.connected())
                    .bind("destination", member.destination())
                    .bind("lifetime", lifetime)
                    .bind("name", member.name())
                    .execute();
            if (updated > 0) {
                return updated;
            }
            forget(session, member.name());
            return session.update("""
                            INSERT INTO outbox_relay (name, partitions, connected, destination, expires_at)
                    VALUES (:name, :partitions, :connected, :destination, {now + :lifetime})""")
                    .bind("name", member.name())
                    .bind("partitions", member.partitions())
                    .bind("connected", member.connected())
                    .bind("destination", member.destination())
                    .bind("lifetime", lifetime)
                    .execute();
        });
    }

    @Override
    public View view() {
        return database.prompt(session -> {
            record Row(
                    String kind,
                    int number,
                    @Nullable String name,
                    long value,
                    @Nullable String destination) {}
            // One statement, so that an owner is never seen without its heartbeat.
            List<Row> rows = new Plain(session.dialect())
                    .sql("""
                    SELECT 'member' AS kind, partitions AS n, name, CASE WHEN connected THEN 1 ELSE 0 END, destination
                    FROM outbox_relay WHERE expires_at > {now}
                    UNION ALL SELECT 'partition', partition_no, owner, epoch, NULL FROM outbox_lease
                    UNION ALL SELECT 'server', 0, NULL, {server}, NULL
                    ORDER BY 1, 2, 3""")
                    .read(
                            session.connection(),
                            row -> new Row(
                                    row.text(), row.count(), row.optionalText(), row.number(), row.optionalText()));
            long serverRun = rows.get(rows.size() - 1).value;
            return new View(
                    rows.stream()
                            .filter(row -> row.kind.equals("member"))
                            .map(row ->
                                    new Member(requireNonNull(row.name), row.number, row.value == 1, row.destination))
                            .toList(),
                    rows.stream()
                            .filter(row -> row.kind.equals("partition"))
                            .map(row -> new Partition(row.number, row.name, row.value))
                            .toList(),
                    serverRun != 0 ? serverRun : ServerRun.read(session));
        });
    }

    @Override
    public boolean assign(Partition partition, @Nullable String owner) {
        return database.lone(session -> session.update("""
                                UPDATE outbox_lease SET owner = :owner, epoch = epoch + 1
                                WHERE partition_no = :number AND epoch = :epoch""")
                        .bind("owner", owner)
                        .bind("number", partition.number())
                        .bind("epoch", partition.epoch())
                        .execute()
                == 1);
    }

    @Override
    public void repartition(int partitions) {
        database.write(session -> {
            // The lease table may be empty, so the format's row is what relays that start together queue on.
            session.query("SELECT version FROM outbox_format FOR UPDATE").read(Columns::count);
            List<Long> epochs = session.query("SELECT epoch FROM outbox_lease ORDER BY partition_no FOR UPDATE")
                    .read(Columns::number);
            if (epochs.size() != partitions) {
                long epoch = epochs.stream().mapToLong(Long::longValue).max().orElse(0) + 1;
                session.update("DELETE FROM outbox_lease").execute();
                session.batch(
                        "INSERT INTO outbox_lease (partition_no, epoch) VALUES (?, ?)",
                        IntStream.range(0, partitions).boxed().toList(),
                        number -> List.of(number, epoch));
            }
        });
    }

    @Override
    public void leave(String name) {
        database.lone(session -> forget(session, name));
    }

    /** Read first and deleted by key, since a searching delete would lock the other relays' rows on InnoDB. */
    private static int forget(Session session, String name) {
        List<String> gone = session.query(
                        "SELECT name FROM outbox_relay WHERE name = :name OR expires_at < {now + :dead}")
                .bind("name", name)
                .bind("dead", LONG_DEAD.negated())
                .read(Columns::text);
        session.batch("DELETE FROM outbox_relay WHERE name = ?", gone, List::of);
        return gone.size();
    }
}
