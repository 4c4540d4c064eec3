package io.rabbitoutbox.subscription.handle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.enqueue.EnqueueCheck;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.InboxBusy;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.TransactionEnded;
import io.rabbitoutbox.spi.TransientFailure;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.receive.Route;
import io.rabbitoutbox.subscription.receive.Unprocessable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One try at a batch of messages, which is usually one message: claim their ids, call the handlers, commit. */
final class Attempt {
    /** How an attempt ended. */
    enum Result {
        /** Each message has taken effect or is a duplicate. */
        COMMITTED,
        /** The ids could not be claimed, which is no fault of the messages. */
        NOT_CLAIMED,
        /** Another transaction has one of the ids and is not ending. */
        BUSY,
        /** Some key has a hold, so no handler was called. */
        KEY_IS_HELD,
        /** The transaction lost its connection or a race, and may succeed if it is run again. */
        INTERRUPTED,
        /** It failed after a handler's own SQL had committed or rolled back. */
        ENDED_BY_HANDLER,
        /** A handler threw, or could not be given a message. */
        FAILED
    }

    /** Rolls back a claim for which no handler is called, as when its messages must wait in a hold. */
    private static final class UndoClaim extends Exception {
        private static final long serialVersionUID = 1;

        UndoClaim() {
            super(null, null, false, false);
        }
    }

    private final Processor.Setup setup;
    private final List<ReceivedMessage> messages;
    private final Set<String> ids = new HashSet<>();
    private final Set<String> keys = new HashSet<>();
    private final Set<String> givenToHandlers = new HashSet<>();
    private InboxStore.@Nullable Claim claim;
    private @Nullable Throwable failure;

    // Other threads use these, to watch the attempt and to give it up.
    private volatile @Nullable Thread thread;
    private volatile InboxStore.@Nullable Transaction open;
    private volatile @Nullable Long firstCallAt;
    private volatile @Nullable Exception abandonedFor;

    Attempt(Processor.Setup setup, List<ReceivedMessage> messages) {
        this.setup = setup;
        this.messages = messages;
        for (ReceivedMessage message : messages) {
            Optional.ofNullable(message.id()).ifPresent(ids::add);
            Optional.ofNullable(message.keyToWaitFor()).ifPresent(keys::add);
        }
    }

    Result run() {
        thread = Thread.currentThread();
        InboxStore inbox = setup.store().inbox();
        try {
            if (isExternal()) {
                handle(inbox.look(setup.subscriber(), ids, keys), null);
            } else {
                inbox.transact(transaction -> handle(transaction.claim(setup.subscriber(), ids, keys), transaction));
            }
            return Result.COMMITTED;
        } catch (InboxBusy e) {
            return Result.BUSY;
        } catch (UndoClaim e) {
            return Result.KEY_IS_HELD;
        } catch (Throwable e) {
            // Errors too: one message's StackOverflowError must not end a worker.
            failure = e instanceof TransientFailure ? requireNonNullElse(e.getCause(), e) : e;
            if (claim == null || !claim.heldKeys().isEmpty()) {
                failure = e;
                return Result.NOT_CLAIMED;
            }
            return e instanceof TransactionEnded
                    ? Result.ENDED_BY_HANDLER
                    : e instanceof TransientFailure ? Result.INTERRUPTED : Result.FAILED;
        } finally {
            // A handler may have left the thread interrupted.
            Thread.interrupted();
        }
    }

    /** Whether an id that no message has cannot be claimed either. That tells a locked table from locked ids. */
    boolean findsTableLocked() {
        Set<String> unused = Set.of(UUID.randomUUID().toString());
        try {
            setup.store().inbox().transact(transaction -> {
                transaction.claim(setup.subscriber(), unused, keys);
                throw new UndoClaim();
            });
            return false;
        } catch (Exception e) {
            // Any other trouble is reported by the next attempt.
            return e instanceof InboxBusy;
        }
    }

    List<ReceivedMessage> messages() {
        return messages;
    }

    Set<String> ids() {
        return ids;
    }

    /** The time since the first handler was called, or zero. */
    Duration timeInHandlers() {
        Long since = firstCallAt;
        return since == null ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - since);
    }

    StackTraceElement[] stack() {
        Thread running = thread;
        return running == null ? new StackTraceElement[0] : running.getStackTrace();
    }

    /** Fails it from another thread, for a reason that gets the handler's stack. Whatever the handler does later is void. */
    void abandon(Exception reason) {
        reason.setStackTrace(stack());
        abandonedFor = reason;
        InboxStore.Transaction transaction = open;
        if (transaction != null) {
            transaction.abort();
        }
    }

    @Override
    public String toString() {
        ReceivedMessage first = messages.get(0);
        return "attempt " + (first.origin().failures() + 1) + " at " + SubscriptionMeters.describe(first.content())
                + (messages.size() == 1 ? "" : " and " + (messages.size() - 1) + " more");
    }

    InboxStore.Claim claim() {
        return requireNonNull(claim);
    }

    Throwable failure() {
        return requireNonNull(abandonedFor != null ? abandonedFor : failure);
    }

    /** The ids of the messages that were no duplicates and that a handler was called for. */
    Set<String> givenToHandlers() {
        return givenToHandlers;
    }

    /** An external handler runs with no transaction open, so its id is not recorded yet. */
    boolean isExternal() {
        Route route = messages.get(0).route();
        return route != null && route.mode() == Route.Mode.EXTERNAL;
    }

    private void handle(InboxStore.Claim found, InboxStore.@Nullable Transaction transaction) throws Exception {
        claim = found;
        open = transaction;
        if (!found.heldKeys().isEmpty()) {
            throw new UndoClaim();
        } else if (!found.unfinished().isEmpty()) {
            // That attempt may still be running, and its success would make this one a duplicate.
            throw Unprocessable.forNow(
                    ParkCause.CRASHED,
                    "The handler ended its transaction in an earlier attempt that never finished. Part of its work may"
                            + " stand, so check that before a replay.",
                    null);
        }
        Set<String> fresh = new HashSet<>(found.fresh());
        List<ReceivedMessage> sameRoute = new ArrayList<>();
        for (ReceivedMessage message : messages) {
            if (message.id() != null && !fresh.remove(message.id())) {
                continue;
            }
            Unprocessable defect = message.defect();
            if (defect != null) {
                throw defect;
            }
            if (!sameRoute.isEmpty() && !Objects.equals(sameRoute.get(0).route(), message.route())) {
                callHandler(sameRoute, transaction);
                sameRoute.clear();
            }
            sameRoute.add(message);
        }
        if (!sameRoute.isEmpty()) {
            callHandler(sameRoute, transaction);
        }
    }

    private void callHandler(List<ReceivedMessage> batch, InboxStore.@Nullable Transaction transaction)
            throws Exception {
        if (firstCallAt == null) {
            firstCallAt = System.nanoTime();
        }
        batch.forEach(message -> givenToHandlers.add(requireNonNull(message.id())));
        try (EnqueueCheck ownIds = EnqueueCheck.begin(new OwnIdCheck(setup, messages));
                SubscriptionMeters.HandlerCall call =
                        setup.meters().beginHandler(batch.get(0).content().message())) {
            try {
                requireNonNull(batch.get(0).route())
                        .call()
                        .handle(batch, transaction == null ? null : transaction.connection());
            } catch (Exception | Error e) {
                call.failed(e);
                throw e;
            }
        }
        if (abandonedFor != null) {
            throw new TimeoutException();
        }
    }
}
