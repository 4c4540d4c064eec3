package io.rabbitoutbox.subscription.handle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.intercept.HandlerScope;
import io.rabbitoutbox.intercept.Interceptors;
import io.rabbitoutbox.intercept.Step;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.spi.store.InboxBusy;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.TransactionEnded;
import io.rabbitoutbox.spi.store.TransientFailure;
import io.rabbitoutbox.subscription.receive.BatchLimit;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.receive.Route;
import io.rabbitoutbox.subscription.receive.Unprocessable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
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
        /** A handler or an interceptor threw, or no handler could be given a message. */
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
    private final Interceptors interceptors;
    private final List<ReceivedMessage> messages;
    private final Set<String> ids = new HashSet<>();
    private final Set<String> keys = new HashSet<>();
    private final Set<String> givenToHandlers = new HashSet<>();
    private InboxStore.@Nullable Claim claim;
    private @Nullable Result result;
    private @Nullable Throwable failure;

    // Other threads use these, to watch the attempt and to give it up.
    private volatile @Nullable Thread thread;
    private volatile InboxStore.@Nullable Transaction open;
    private volatile @Nullable Long firstCallAt;
    private volatile @Nullable Exception abandonedFor;

    Attempt(Processor.Setup setup, Interceptors interceptors, List<ReceivedMessage> messages) {
        this.setup = setup;
        this.interceptors = interceptors;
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
                InboxStore.Claim found = inbox.look(setup.subscriber(), ids, keys);
                return intercepted(() -> handle(found, null));
            }
            return intercepted(() -> inbox.transact(
                    transaction -> handle(transaction.claim(setup.subscriber(), ids, keys), transaction)));
        } catch (Throwable e) {
            failure = e;
            return Result.NOT_CLAIMED;
        } finally {
            // A handler may have left the thread interrupted.
            Thread.interrupted();
        }
    }

    /** The work notes its own result, so that no interceptor can make a success of a failure, or the reverse. */
    private Result intercepted(Step<Exception> work) throws Exception {
        boolean isForHandlers = messages.get(0).defect() == null;
        try {
            if (isForHandlers) {
                firstCallAt = System.nanoTime();
                try (HandlerScope scope = scopeOf(messages)) {
                    interceptors.aroundTransaction(setup.subscriber().name(), scope.messages(), () -> noteResult(work));
                }
            } else {
                noteResult(work);
            }
        } catch (Throwable e) {
            // Errors too: one message's StackOverflowError must not end a worker.
            if (result == null || result == Result.FAILED) {
                failure = e;
            } else if (failure == null) {
                failure = e;
                setup.meters().failedAfterTransaction(messages.get(0).content(), e);
            }
        }
        boolean mayBeRouted = !setup.store().interception().interceptors().isEmpty();
        return result == null || (result == Result.NOT_CLAIMED && mayBeRouted) ? blameMessages() : result;
    }

    private void noteResult(Step<Exception> work) throws Exception {
        // The waits for a connection and for the claim are not the handlers' time.
        firstCallAt = null;
        try {
            throwIfAbandoned();
            work.run();
            result = Result.COMMITTED;
        } catch (InboxBusy e) {
            result = Result.BUSY;
        } catch (UndoClaim e) {
            result = Result.KEY_IS_HELD;
        } catch (Throwable e) {
            boolean claimed = claim != null && claim.heldKeys().isEmpty();
            failure = claimed && e instanceof TransientFailure ? requireNonNullElse(e.getCause(), e) : e;
            result = claimed ? resultOf(e) : Result.NOT_CLAIMED;
            throw e;
        } finally {
            open = null;
            firstCallAt = requireNonNullElse(firstCallAt, System.nanoTime());
        }
    }

    private static Result resultOf(Throwable failure) {
        return failure instanceof TransactionEnded
                ? Result.ENDED_BY_HANDLER
                : failure instanceof TransientFailure ? Result.INTERRUPTED : Result.FAILED;
    }

    /**
     * An interceptor has refused the messages, or has set a context in which there is no database, as for an unknown tenant.
     * That is their fault unless the database is away for all, in which case this throws.
     */
    private Result blameMessages() throws Exception {
        firstCallAt = null;
        claimUnusedId();
        return Errors.chain(failure()).stream().anyMatch(SQLException.class::isInstance)
                ? Result.INTERRUPTED
                : Result.FAILED;
    }

    /** Whether an id that no message has cannot be claimed either. That tells a locked table from locked ids. */
    boolean findsTableLocked() {
        try {
            claimUnusedId();
            return false;
        } catch (Exception e) {
            // Any other trouble is reported by the next attempt.
            return e instanceof InboxBusy;
        }
    }

    private void claimUnusedId() throws Exception {
        try {
            setup.store().inbox().transact(transaction -> {
                transaction.claim(setup.subscriber(), Set.of(UUID.randomUUID().toString()), keys);
                throw new UndoClaim();
            });
        } catch (UndoClaim e) {
            // The claim has succeeded.
        }
    }

    List<ReceivedMessage> messages() {
        return messages;
    }

    Set<String> ids() {
        return ids;
    }

    /** The time since the first handler was called, or that an interceptor has spent by itself, or zero. */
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

    /** It is true even after a commit, if an interceptor has then thrown. */
    boolean hasFailure() {
        return failure != null;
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
        return messages.get(0).hasMode(Route.Mode.EXTERNAL);
    }

    /** Whether several calls of ordinary handlers are in its transaction. */
    boolean isShared() {
        return messages.size() > 1 && messages.get(0).mayShareTransaction();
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
            if (!sameRoute.isEmpty()
                    && (isShared() || !Objects.equals(sameRoute.get(0).route(), message.route()))) {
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
        } else if (isShared() && timeInHandlers().compareTo(BatchLimit.LONGEST_SHARED) > 0) {
            throw new TransientFailure("The handlers are too slow to share a transaction", new TimeoutException());
        }
        batch.forEach(message -> givenToHandlers.add(requireNonNull(message.id())));
        Route route = requireNonNull(batch.get(0).route());
        Connection connection = transaction == null ? null : transaction.connection();
        try (HandlerScope scope = scopeOf(batch)) {
            interceptors.aroundHandler(setup.subscriber().name(), scope.messages(), connection, () -> {
                long start = System.nanoTime();
                try {
                    route.call().handle(batch, connection);
                } finally {
                    setup.meters().handlerTook(System.nanoTime() - start);
                }
                if (isShared()) {
                    setup.store().inbox().afterSharingHandler();
                }
            });
        }
        throwIfAbandoned();
    }

    private void throwIfAbandoned() throws TimeoutException {
        if (abandonedFor != null) {
            throw new TimeoutException();
        }
    }

    private HandlerScope scopeOf(List<ReceivedMessage> handled) {
        List<Message> sent = new ArrayList<>(handled.size());
        handled.forEach(message -> sent.add(message.content().message()));
        return new HandlerScope(
                Collections.unmodifiableList(sent),
                requireNonNull(handled.get(0).id()),
                setup.store().interception().passedHeaders(),
                new OwnIdCheck(setup, messages));
    }
}
