package io.rabbitoutbox.sent;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.validation.Problems;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;

/**
 * Lists and resends the messages that a store with {@code keepSent} has kept. It is thread-safe and needs only the database.
 *
 * <p>A resend copies them to the outbox in small transactions, so its memory is bounded, and a relay sends them. They keep
 * their ids, so a subscription drops those that it has handled or discarded within its inbox's retention, and handles
 * older ones again. Each key's messages go in their first order, behind those of the key that wait in the outbox. One
 * that is enqueued meanwhile can come between them.
 *
 * <p>A filter by key or id uses an index. Any other reads all kept messages, a part at a time. No filter matches the copy that
 * a resend made, so repeated resends do not multiply.
 */
public final class SentMessages {
    private final SentPort store;
    private final Actor actor;
    private final LongConsumer progress;

    private SentMessages(SentPort store, Actor actor, LongConsumer progress) {
        this.store = store;
        this.actor = actor;
        this.progress = progress;
    }

    /** The kept messages of a store. */
    public static SentMessages of(Store store) {
        return new SentMessages(store.port(SentPort.class), Actor.systemUser(), done -> {});
    }

    /** A view whose actions are logged under this actor. */
    public SentMessages by(Actor actor) {
        return new SentMessages(store, requireNonNull(actor, "actor"), progress);
    }

    /** A view that reports, after each transaction of a resend, how many messages are done so far. */
    public SentMessages withProgress(LongConsumer progress) {
        return new SentMessages(store, actor, requireNonNull(progress, "progress"));
    }

    /** The first matching messages, oldest first. */
    public List<SentMessage> list(SentFilter filter, int limit) {
        return list(filter, 0, limit);
    }

    /** The matching messages after the one with the given {@linkplain SentMessage#id row number}. */
    public List<SentMessage> list(SentFilter filter, long afterId, int limit) {
        new Problems("SentMessages").checkRange("limit", limit, 1, 10_000).throwIfAny();
        return store.list(filter.conditions(), afterId, limit);
    }

    /** Counts what a resend would send, and changes nothing. */
    public SentCount count(SentFilter filter) {
        return store.count(filter.conditions());
    }

    /** The whole message in a row, if it is still kept. */
    public Optional<Message> message(long id) {
        return store.message(id);
    }

    /** Sends the matching messages to their exchanges again, and so to all that is bound there now. Returns how many. */
    public long resend(SentFilter filter) {
        return store.resend(filter.conditions(), null, actor, progress);
    }

    /**
     * Sends the matching messages to one subscription only, of this service or another, and returns how many. It sees
     * their original exchanges and routing keys. Its bindings are not asked, so select only types that it handles.
     *
     * @param queue the subscription's queue, which by default has its name. If the broker has no such queue, the
     *     messages are returned and hold their keys, like any that cannot be routed.
     */
    public long resendTo(String queue, SentFilter filter) {
        new Problems("The queue of a resend").checkName(queue, false).throwIfAny();
        return store.resend(filter.conditions(), queue, actor, progress);
    }
}
