package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.enqueue.EnqueueCheck;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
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
    private final Plan plan;
    private final Subscriber subscriber;
    private final SubscriptionMeters meters;
    private final List<Job> jobs;
    private final Set<String> ids = new HashSet<>();
    private final Set<String> keys = new HashSet<>();
    private final Set<String> passedToHandlers = new HashSet<>();
    private InboxStore.@Nullable Claim claim;
    private boolean inHandlers;
    private int handled;

    Attempt(InboxStore inbox, Plan plan, SubscriptionMeters meters, List<Job> jobs) {
        this.inbox = inbox;
        this.plan = plan;
        this.subscriber = plan.subscriber();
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

    InboxStore.Claim claim() {
        return requireNonNull(claim);
    }

    /** Whether a handler has got this job, or another with its id. */
    boolean hasPassedOn(Job job) {
        return passedToHandlers.contains(job.id());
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
        handle(transaction.claim(subscriber, ids, keys), transaction);
    }

    /** An external handler's id is left for {@link #recordIds}. */
    void runOutsideTransaction() throws Exception {
        handle(inbox.look(subscriber, ids, keys), null);
    }

    void recordIds() throws Exception {
        inbox.transact(transaction -> transaction.claim(subscriber, ids, Set.of()));
    }

    private void handle(InboxStore.Claim found, InboxStore.@Nullable Transaction transaction) throws Exception {
        claim = found;
        if (!found.heldKeys().isEmpty()) {
            throw new KeysHeld();
        }
        inHandlers = true;
        if (!found.unfinished().isEmpty()) {
            // That attempt may still be running, and its success would make this one a duplicate.
            throw Unprocessable.forNow(
                    ParkCause.CRASHED,
                    "The handler ended its transaction in an earlier attempt that never finished. Part of its work may"
                            + " stand, so check that before a replay.",
                    null);
        }
        Set<String> unclaimed = new HashSet<>(found.fresh());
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

    private void call(List<Job> run, InboxStore.@Nullable Transaction transaction) throws Exception {
        run.forEach(job -> passedToHandlers.add(requireNonNull(job.id())));
        Connection connection = transaction == null ? null : transaction.connection();
        handled += EnqueueCheck.during(new OwnIdCheck(plan, jobs), () -> {
            requireNonNull(run.get(0).route()).handle(run, connection, meters);
            return run.size();
        });
        run.clear();
    }
}
