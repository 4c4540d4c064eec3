package io.rabbitoutbox.subscription;

import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.StorePorts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A delivery from the broker. It is acked only after its effect, its copy or its row is safe. */
final class BrokerJob extends Job {
    /** Where the verdicts on deliveries go. */
    record Outlets(Plan plan, StorePorts store, RetryCopies copies, SubscriptionMeters meters, Runnable holdsChanged) {}

    private final Incoming incoming;
    private final Outlets outlets;

    BrokerJob(Incoming incoming, Outlets outlets) {
        super(outlets.plan(), incoming.message());
        this.incoming = incoming;
        this.outlets = outlets;
    }

    @Override
    @Nullable
    String waitsOnKey() {
        return received().key();
    }

    @Override
    int failures() {
        return incoming.failures();
    }

    @Override
    boolean suspect() {
        return incoming.suspect();
    }

    @Override
    boolean isLive() {
        return incoming.isLive();
    }

    @Override
    void done() {
        incoming.ack();
    }

    @Override
    void retry(HoldStore.Retry retry) {
        if (received().key() == null) {
            outlets.copies().send(this, retry);
            return;
        }
        // The message waits in its key's hold rather than in a rung, so that the two cannot come apart.
        outlets.store().holds().retry(outlets.plan().subscriber(), received(), retry);
        outlets.meters().retried();
        outlets.holdsChanged().run();
        done();
    }

    @Override
    void park(Parked parked) {
        boolean filed = received().key() == null
                ? !outlets.store().parking().park(List.of(parked)).isEmpty()
                : outlets.store().holds().park(parked);
        if (filed) {
            outlets.meters().parked(parked);
        }
        done();
    }
}
