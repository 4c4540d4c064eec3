package io.rabbitoutbox.subscription.receive;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.Body;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import org.jspecify.annotations.Nullable;

/** A message from its arrival until it is settled, that is, until it is handled, dropped, stored, retried or parked. */
public final class ReceivedMessage {
    /** The queue or the hold that a message came from. A call that has thrown may be made again. */
    public interface Origin {
        /** How many attempts have failed before. */
        int failures();

        /** How many of those have asked for their own delay. From the first one on, a message stays in a hold. */
        default int requestedRetries() {
            return 0;
        }

        /** Whether it has been delivered so often that it may be what kills the process. */
        boolean isSuspect();

        /** The hold that it came from, if any, where it has waited for its key already. */
        HoldStore.@Nullable Claimed hold();

        /** False once the origin has taken the message back. Later messages of its key are then taken back too. */
        boolean isLive();

        /** Removes the message from its origin. */
        void acknowledge();

        void retry(Received message, HoldStore.Retry retry);

        /** Lets the message wait in a hold, never in a rung, and says whether that hold is a new one. */
        boolean store(Received message, HoldStore.Retry retry);

        void park(Parked parked);
    }

    private final Received content;
    private final Origin origin;
    private final @Nullable Route route;
    private final int maxPayloadBytes;
    private @Nullable Unprocessable defect;
    private int unendedStarts;
    private boolean settled;
    private boolean failed;

    ReceivedMessage(
            Received content,
            Origin origin,
            @Nullable Route route,
            @Nullable Unprocessable defect,
            int maxPayloadBytes) {
        this.maxPayloadBytes = maxPayloadBytes;
        this.content = content;
        this.origin = origin;
        this.route = route;
        this.defect = defect;
    }

    /** The message with its id and key, as a store takes it. */
    public Received content() {
        return content;
    }

    /** A batch shares the limit on what is unpacked. One that passes it fails, and so is split until its messages fit. */
    public Body body(int batchSize) {
        return Body.of(content.message(), maxPayloadBytes / batchSize);
    }

    public Origin origin() {
        return origin;
    }

    public @Nullable String id() {
        return content.id();
    }

    /** The key whose earlier messages and whose hold this message must wait for. */
    public @Nullable String keyToWaitFor() {
        return origin.hold() != null ? null : content.key();
    }

    /** Equal for messages that must keep their order: its hold, or else its key, or else itself. */
    public Object sequence() {
        Object hold = origin.hold();
        return hold != null ? hold : requireNonNullElse(content.key(), this);
    }

    public boolean isLive() {
        return origin.isLive();
    }

    public @Nullable Route route() {
        return route;
    }

    /** Why no handler can be given it. */
    public @Nullable Unprocessable defect() {
        return defect;
    }

    public void setDefect(Unprocessable defect) {
        this.defect = defect;
    }

    /** How often the process is known to have died while handling it. */
    public int unendedStarts() {
        return unendedStarts;
    }

    public void setUnendedStarts(int starts) {
        unendedStarts = starts;
    }

    public boolean canBatch() {
        return (hasMode(Route.Mode.BATCH) || mayShareTransaction()) && defect == null && unendedStarts == 0;
    }

    public boolean mayShareTransaction() {
        return hasMode(Route.Mode.SHARED);
    }

    public boolean hasMode(Route.Mode mode) {
        return route != null && route.mode() == mode;
    }

    public boolean isSettled() {
        return settled;
    }

    /** Whether it was settled by a retry or by parking. */
    public boolean hasFailed() {
        return failed;
    }

    public void acknowledge() {
        origin.acknowledge();
        settled = true;
    }

    public void retry(HoldStore.Retry retry) {
        origin.retry(content, retry);
        settled = true;
        failed = true;
    }

    public boolean store(HoldStore.Retry retry) {
        boolean isNew = origin.store(content, retry);
        settled = true;
        failed = retry.error() != null;
        return isNew;
    }

    public void park(Parked parked) {
        origin.park(parked);
        settled = true;
        failed = true;
    }
}
