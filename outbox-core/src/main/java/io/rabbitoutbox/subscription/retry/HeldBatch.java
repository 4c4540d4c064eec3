package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The first messages of a claimed hold. One worker handles them in order until one fails, and this notes how far it got. */
public final class HeldBatch {
    private final HoldStore.Claimed claim;
    private final BooleanSupplier running;
    private final List<Long> done = new ArrayList<>();
    private HoldStore.@Nullable Held failed;
    private HoldStore.@Nullable Retry retry;
    private @Nullable Parked parked;

    public HeldBatch(HoldStore.Claimed claim, BooleanSupplier running) {
        this.claim = claim;
        this.running = running;
    }

    public HoldStore.Claimed claim() {
        return claim;
    }

    public HoldStore.Progress progress() {
        return new HoldStore.Progress(done, failed, retry, parked);
    }

    public ReceivedMessage.Origin originOf(HoldStore.Held held) {
        return new ReceivedMessage.Origin() {
            @Override
            public int failures() {
                return held.id() == claim.headId() ? claim.attempts() : 0;
            }

            /** Version 0.1.0 resets a hold's attempts, but not this count. */
            @Override
            public int requestedRetries() {
                return Math.min(claim.requested(), failures());
            }

            @Override
            public boolean isSuspect() {
                return claim.suspect();
            }

            @Override
            public HoldStore.Claimed hold() {
                return claim;
            }

            @Override
            public boolean isLive() {
                return failed == null && running.getAsBoolean();
            }

            @Override
            public void acknowledge() {
                done.add(held.id());
            }

            @Override
            public void retry(Received message, HoldStore.Retry later) {
                failed = held;
                retry = later;
            }

            @Override
            public boolean store(Received message, HoldStore.Retry later) {
                retry(message, later);
                return false;
            }

            @Override
            public void park(Parked row) {
                failed = held;
                parked = row;
            }
        };
    }
}
