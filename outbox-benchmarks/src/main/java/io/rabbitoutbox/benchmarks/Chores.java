package io.rabbitoutbox.benchmarks;

import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;

/** The workloads that time our housekeeping and an operator's bulk work, on PostgreSQL. */
final class Chores {
    private Chores() {}

    /** From a filled dead queue into the parking table. */
    static Settings collect(Rig rig) throws Exception {
        try (OurListener listener = new OurListener(rig)) {
            Pipeline.fill(rig, listener.queue() + ".dead");
            listener.start(n -> {});
            Settings result = Progress.rate(
                    "parked messages", rig, () -> rig.number("SELECT max(id) FROM outbox_parked"), () -> true);
            rig.expect(rig.size, "(SELECT DISTINCT payload FROM outbox_parked) parked");
            return result;
        }
    }

    /** From the call that replays every parked message, beside a running relay, until all are in the queue. */
    static Settings replay(Rig rig) throws Exception {
        try (OurProducer producer = new OurProducer(rig)) {
            Producing producing = new Producing(rig, producer);
            Parking parking = park(rig, producing);
            producer.startRelay();
            Stopwatch stopwatch = new Stopwatch();
            parking.replay(ParkedFilter.all());
            Progress.await("messages in the queue", rig.size, rig.queues::depth);
            return producing.verified(stopwatch.rate(rig.size));
        }
    }

    static Settings discard(Rig rig) throws Exception {
        try (OurProducer producer = new OurProducer(rig)) {
            Parking parking = park(rig, new Producing(rig, producer));
            Stopwatch stopwatch = new Stopwatch();
            parking.discard(ParkedFilter.all());
            Settings result = stopwatch.rate(rig.size);
            rig.expect(0, "outbox_parked");
            return result;
        }
    }

    /** Expired inbox rows, which a subscription deletes at its own pace. */
    static Settings purge(Rig rig, Padding padding) throws Exception {
        try (OurListener listener = new OurListener(rig)) {
            padding.inbox(rig.size, "-7 days");
            padding.settle();
            listener.start(n -> {});
            String oldest = "SELECT coalesce((SELECT message_id::int FROM outbox_inbox ORDER BY expires_at LIMIT 1), "
                    + rig.size + ")";
            return Progress.rate("purged rows", rig, () -> rig.number(oldest), () -> rig.hasNo("outbox_inbox"));
        }
    }

    private static Parking park(Rig rig, Producing producing) throws Exception {
        producing.storeBacklog();
        String columns = "exchange, routing_key, message_id, ordering_key, content_type, headers, properties, payload";
        rig.execute(
                "INSERT INTO outbox_parked (row_id, attempts, cause, error, " + columns + ")"
                        + " SELECT id, 7, 'RETURNED', 'NO_ROUTE', " + columns + " FROM outbox_message ORDER BY id",
                "TRUNCATE outbox_message",
                "VACUUM ANALYZE");
        return Parking.of(Stores.of(rig));
    }
}
