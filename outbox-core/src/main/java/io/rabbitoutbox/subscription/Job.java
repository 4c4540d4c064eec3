package io.rabbitoutbox.subscription;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.Received;
import org.jspecify.annotations.Nullable;

/** A message that awaits a verdict, from the broker or from a hold. The verdict's methods may be called again. */
abstract class Job {
    private final Received received;
    private final @Nullable Route<?> route;
    private @Nullable Unprocessable defect;
    private boolean single;
    private boolean settled;

    Job(Plan plan, Message message) {
        Intake.Identified identified = plan.intake().identify(message);
        this.received = identified.received();
        this.route = plan.routes().find(message);
        this.defect = identified.defect() != null || route != null
                ? identified.defect()
                : Unprocessable.forNow(ParkCause.NO_HANDLER, "No handler matches its routing key or type", null);
    }

    final Received received() {
        return received;
    }

    final @Nullable String id() {
        return received.id();
    }

    final @Nullable Route<?> route() {
        return route;
    }

    /** Why no handler can be given it. */
    final @Nullable Unprocessable defect() {
        return defect;
    }

    final void condemn(Unprocessable reason) {
        defect = reason;
    }

    /** Carries out a verdict, and notes it if that succeeds. */
    final void settle(Runnable verdict) {
        verdict.run();
        settled = true;
    }

    final boolean isSettled() {
        return settled;
    }

    final void keepOutOfBatches() {
        single = true;
    }

    final boolean canBatch() {
        return !single && isFitFor(Route.Mode.BATCH);
    }

    /** Whether it can be part of a {@link Streak}. */
    final boolean isOrdinary() {
        return isFitFor(Route.Mode.SINGLE);
    }

    private boolean isFitFor(Route.Mode mode) {
        return route != null && route.mode() == mode && defect == null && !suspect();
    }

    /** The key whose hold it must wait behind, if that key has one. */
    abstract @Nullable String waitsOnKey();

    /** How many attempts have failed before. */
    abstract int failures();

    /** Whether it may be what kills its consumers. */
    abstract boolean suspect();

    /** False once it is no longer this worker's to settle. Later jobs of its key are then dead too. */
    abstract boolean isLive();

    abstract void done();

    abstract void retry(HoldStore.Retry retry);

    abstract void park(Parked parked);
}
