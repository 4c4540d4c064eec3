package io.rabbitoutbox.benchmarks;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import java.util.Arrays;

/** The workloads that time our housekeeping and an operator's bulk work. The collector and the purge need PostgreSQL. */
final class Chores {
    private static final int LOOKUPS = 21;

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
            if (rig.settings.is("mended")) {
                parking.replay(ParkedFilter.all(), Correction.none().withHeader("mended", true));
            } else {
                parking.replay(ParkedFilter.all());
            }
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

    /** From the call that sends every kept message again, until all are in the queue. */
    static Settings resend(Rig rig) throws Exception {
        try (OurProducer producer = new OurProducer(rig)) {
            Producing producing = new Producing(rig, producer);
            producing.sendAndForget();
            SentMessages sent = SentMessages.of(Stores.of(rig));
            Stopwatch stopwatch = new Stopwatch();
            sent.resend(SentFilter.all());
            Progress.await("messages in the queue", rig.size, rig.queues::depth);
            return producing.verified(stopwatch.rate(rig.size));
        }
    }

    /** The median time to look up one key among the kept messages. */
    static Settings lookUp(Rig rig) throws Exception {
        try (OurProducer producer = new OurProducer(rig)) {
            new Producing(rig, producer).sendAndForget();
            Lookup lookup = Lookup.of(Stores.of(rig));
            double[] millis = new double[LOOKUPS];
            for (int n = 0; n < LOOKUPS; n++) {
                long started = System.nanoTime();
                if (lookup.trace(requireNonNull(rig.events.get(n).key()))
                        .events()
                        .isEmpty()) {
                    throw new IllegalStateException("The look-up has not found message " + n);
                }
                millis[n] = (System.nanoTime() - started) / 1e6;
            }
            Arrays.sort(millis);
            return Settings.parse("lookup_ms=" + millis[LOOKUPS / 2]);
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
                "DELETE FROM outbox_message");
        rig.analyze();
        return Parking.of(Stores.of(rig));
    }
}
