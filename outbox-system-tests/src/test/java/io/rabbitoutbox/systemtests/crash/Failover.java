package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.TcpProxy;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Crashes the database while its replica is behind, and records exactly which transactions that undid.
 *
 * <p>The subscribers are kept from the database while the replica falls behind. An effect that only the old primary had
 * would be gone with its message acknowledged, which no library can prevent.
 */
record Failover(Rig rig) {
    /** PostgreSQL's replica skips up to 32 ids, so more than that must be lost for any to be given out again. */
    private static final int BURST = 100;

    void fire(long lagMillis) throws Exception {
        DatabaseServer server = rig.stage.server();
        TcpProxy replication = server.startReplica();
        keepTheWritersBusy(lagMillis);
        try (BrokerView broker = rig.broker()) {
            // A relay that parks a captured message acknowledges it too.
            rig.await("captures to be parked", () -> broker.ready(Flow.captureQueue(rig.stage.run())) == 0);
        }
        try (Fault subscribersAway = onDatabaseLinks(TcpProxy::refuse, Role.SUBSCRIBER)) {
            server.awaitReplica();
            replication.silence();
            write(BURST);
            Thread.sleep(lagMillis);

            Set<Long> undone;
            Fault relaysAway;
            try (Fault stillness = stopWithConfirmedRowsUndeleted()) {
                // Nobody learns of a commit from now on, so this has all that a writer or a relay has seen.
                undone = new HashSet<>(rig.books.places().keySet());
                server.failOver();
                onDatabaseLinks(TcpProxy::refuse, Role.WRITER).close();
                relaysAway = onDatabaseLinks(TcpProxy::refuse, Role.RELAY);
            }
            try (relaysAway) {
                rig.reconnect();
                undone.removeAll(rig.books.places().keySet());
                if (undone.isEmpty()) {
                    throw new IllegalStateException("The failover undid nothing");
                }
                // The relays come back to find new rows under all the ids that they remember.
                write(2 * rig.recordUndone(undone) + BURST);
            }
        }
    }

    /** The writers may have used up their quota while the replica started. */
    private void keepTheWritersBusy(long lagMillis) throws Exception {
        Scenario scenario = rig.stage.scenario();
        RunFolder folder = rig.stage.folder();
        folder.setQuota(folder.quota() + (lagMillis + 1000) * scenario.rate() / 1000 / scenario.writers());
    }

    /** The relays publish a last burst, and get its confirms only when they can no longer reach the database. */
    private Fault stopWithConfirmedRowsUndeleted() throws Exception {
        Stream<TcpProxy> toBroker = rig.seats(Role.RELAY).stream().flatMap(seat -> seat.brokerLinks.stream());
        Fault stillness;
        try (Fault noConfirms = together(toBroker.map(TcpProxy::silence))) {
            write(BURST);
            Thread.sleep(400);
            stillness = onDatabaseLinks(TcpProxy::silence, Role.WRITER, Role.RELAY);
        }
        Thread.sleep(200);
        return stillness;
    }

    /** Half of the notes have no key, and the others share a few keys across the failover. */
    private void write(int notes) throws InterruptedException {
        for (int written = 0; written < notes; written += BURST) {
            rig.commit(IntStream.range(0, BURST)
                    .mapToObj(i -> i % 2 == 0
                            ? rig.draft(Flow.UNORDERED, Note.Nature.PLAIN)
                            : new Note(0, Flow.BATCHED, "failover-" + i % 20, Note.Nature.PLAIN))
                    .toList());
        }
    }

    private Fault onDatabaseLinks(Function<TcpProxy, Fault> fault, Role... roles) {
        return together(
                Stream.of(roles).flatMap(role -> rig.seats(role).stream()).map(seat -> fault.apply(seat.databaseLink)));
    }

    private static Fault together(Stream<Fault> faults) {
        List<Fault> all = faults.toList();
        return () -> all.forEach(Fault::close);
    }
}
