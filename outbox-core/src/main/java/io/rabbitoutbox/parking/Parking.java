package io.rabbitoutbox.parking;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.validation.Problems;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongConsumer;

/**
 * Lists, inspects, replays and discards parked messages. It is thread-safe and needs only the database.
 *
 * <p>Bulk work runs in small transactions, so its memory is bounded and it can be stopped and run again. It leaves out
 * messages that are parked after it began. Each call that changes something is one entry in the {@link ActionLog}.
 */
public final class Parking {
    private final ParkingPort store;
    private final LongConsumer progress;
    private final Actor actor;

    private Parking(ParkingPort store, LongConsumer progress, Actor actor) {
        this.store = store;
        this.progress = progress;
        this.actor = actor;
    }

    /** The parking table of a store. */
    public static Parking of(Store store) {
        return new Parking(store.port(ParkingPort.class), done -> {}, Actor.systemUser());
    }

    /** A view whose actions are logged under this actor. */
    public Parking by(Actor actor) {
        return new Parking(store, progress, requireNonNull(actor, "actor"));
    }

    /** A view that reports, after each transaction of a replay or discard, how many messages are done so far. */
    public Parking withProgress(LongConsumer progress) {
        return new Parking(store, requireNonNull(progress, "progress"), actor);
    }

    /** The first matching messages, oldest first. */
    public List<ParkedMessage> list(ParkedFilter filter, int limit) {
        return list(filter, 0, limit);
    }

    /** The matching messages after the one with the given {@linkplain ParkedMessage#id row number}. */
    public List<ParkedMessage> list(ParkedFilter filter, long afterId, int limit) {
        new Problems("Parking").checkRange("limit", limit, 1, Integer.MAX_VALUE).throwIfAny();
        return store.list(filter.conditions(), afterId, limit);
    }

    /** How many messages match. */
    public long count(ParkedFilter filter) {
        return store.count(filter.conditions());
    }

    /** The largest groups among the matching messages. This reads all that match. */
    public List<ParkedGroup> groups(ParkedFilter filter, int limit) {
        new Problems("Parking").checkRange("limit", limit, 1, 10_000).throwIfAny();
        return store.groups(filter.conditions(), limit);
    }

    /**
     * The whole message in a row, if it is still parked. What cannot be decoded in an {@link ParkCause#INVALID} row is
     * shown as text in the headers {@code outbox-invalid-headers} and {@code outbox-invalid-properties}.
     */
    public Optional<Message> message(long id) {
        return store.message(id);
    }

    /**
     * Sends messages back to where they failed, with their ids and a fresh ladder: to the outbox, or to the one
     * subscription that parked them, which takes them within a second while it runs. A message that holds its key goes
     * ahead of those that wait behind it.
     */
    public Replayed replay(ParkedFilter filter) {
        return inBatches(filter, messages -> store.replay(messages, false));
    }

    /**
     * Replays also the messages that are older than their inbox's retention. If a duplicate of one was handled and has
     * been forgotten since, it takes effect twice.
     */
    public Replayed forceReplay(ParkedFilter filter) {
        return inBatches(filter, messages -> store.replay(messages, true));
    }

    /**
     * Replays messages with a correction. Each keeps its id, or gets one if it had none, and its place in its key. Its
     * {@linkplain #original original} stays readable.
     *
     * @throws IllegalArgumentException naming the first message that could not be enqueued as corrected. It stays parked,
     *     with all after it and the rest of its batch.
     */
    public Replayed replay(ParkedFilter filter, Correction correction) {
        return mend(filter, correction, false);
    }

    /** Like {@link #forceReplay(ParkedFilter)}, with a correction. */
    public Replayed forceReplay(ParkedFilter filter, Correction correction) {
        return mend(filter, correction, true);
    }

    /** The message that a row held before it was mended. It is gone after the log's retention, or once that is discarded. */
    public Optional<Message> original(long id) {
        return store.original(id);
    }

    /**
     * Deletes messages for good, frees the keys that they hold, and returns how many. With each go its kept copies, its
     * originals and the texts of its recorded errors. A subscription treats a late duplicate of it as handled.
     */
    public long discard(ParkedFilter filter) {
        return inBatches(filter, store::discard).count();
    }

    private Replayed mend(ParkedFilter filter, Correction correction, boolean force) {
        new Problems("Parking")
                .check(!correction.isEmpty(), "the correction changes nothing")
                .throwIfAny();
        return inBatches(filter, messages -> store.mend(messages, correction, force));
    }

    private Replayed inBatches(ParkedFilter filter, Function<ParkingPort.Remaining, ParkingPort.Batch> operation) {
        var remaining = new ParkingPort.Remaining(filter.conditions(), 0, store.lastId(), actor, 0);
        long done = 0;
        long skipped = 0;
        for (var batch = operation.apply(remaining);
                batch.lastId() != 0;
                batch = operation.apply(remaining.after(batch))) {
            done += batch.done();
            skipped += batch.skipped();
            progress.accept(done);
        }
        return new Replayed(done, skipped);
    }
}
