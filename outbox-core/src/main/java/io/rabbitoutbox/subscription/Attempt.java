package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One run of a group of jobs: claim their ids, check their keys, call the handlers. */
final class Attempt {
    /** Ends a transaction that found some of its keys held. */
    static final class KeysHeld extends Exception {
        private static final long serialVersionUID = 1;

        KeysHeld() {
            super(null, null, false, false);
        }
    }

    private final InboxStore inbox;
    private final Subscriber subscriber;
    private final SubscriptionMeters meters;
    private final List<Job> jobs;
    private final Set<String> ids = new HashSet<>();
    private final Set<String> keys = new HashSet<>();
    private Set<String> heldKeys = Set.of();
    private boolean inHandlers;
    private int handled;

    Attempt(InboxStore inbox, Subscriber subscriber, SubscriptionMeters meters, List<Job> jobs) {
        this.inbox = inbox;
        this.subscriber = subscriber;
        this.meters = meters;
        this.jobs = jobs;
        for (Job job : jobs) {
            Optional.ofNullable(job.id()).ifPresent(ids::add);
            Optional.ofNullable(job.waitsOnKey()).ifPresent(keys::add);
        }
    }

    List<Job> jobs() {
        return jobs;
    }

    /** Whether the claim succeeded, so that a failure may be the message's fault. */
    boolean reachedHandlers() {
        return inHandlers;
    }

    Set<String> heldKeys() {
        return heldKeys;
    }

    /** How many were not duplicates. */
    int handled() {
        return handled;
    }

    boolean isExternal() {
        Route<?> route = jobs.get(0).route();
        return route != null && route.mode() == Route.Mode.EXTERNAL;
    }

    void runIn(InboxStore.Transaction transaction) throws Exception {
        handle(transaction.claim(subscriber, ids, keys), transaction.connection());
    }

    /** An external handler's id is left for {@link #recordIds}. */
    void runOutsideTransaction() throws Exception {
        handle(inbox.look(subscriber, ids, keys), null);
    }

    /** Commits this attempt, and returns that of the job for which the transaction has begun anew. */
    Attempt commitFor(Job successor, InboxStore.Transaction transaction) throws SQLException {
        transaction.commitAndBegin(subscriber, requireNonNull(successor.id()), successor.waitsOnKey());
        return new Attempt(inbox, subscriber, meters, List.of(successor));
    }

    void recordIds() throws Exception {
        inbox.transact(transaction -> transaction.claim(subscriber, ids, Set.of()));
    }

    private void handle(InboxStore.Claim claim, @Nullable Connection transaction) throws Exception {
        if (!claim.heldKeys().isEmpty()) {
            heldKeys = claim.heldKeys();
            throw new KeysHeld();
        }
        inHandlers = true;
        Set<String> unclaimed = new HashSet<>(claim.fresh());
        List<Job> run = new ArrayList<>();
        for (Job job : jobs) {
            if (job.id() != null && !unclaimed.remove(job.id())) {
                continue;
            }
            Unprocessable defect = job.defect();
            if (defect != null) {
                throw defect;
            }
            if (!run.isEmpty() && !Objects.equals(run.get(0).route(), job.route())) {
                call(run, transaction);
            }
            run.add(job);
        }
        if (!run.isEmpty()) {
            call(run, transaction);
        }
    }

    private void call(List<Job> run, @Nullable Connection transaction) throws Exception {
        requireNonNull(run.get(0).route()).handle(run, transaction, meters);
        handled += run.size();
        run.clear();
    }
}
