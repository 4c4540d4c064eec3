package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.spi.InboxBusy;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.TransactionEnded;
import io.rabbitoutbox.spi.TransientFailure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Takes jobs to their verdicts, in their order. It returns only when each is done, stored, on the ladder, parked or no
 * longer live, so a database outage simply keeps the worker here. Workers share it.
 */
final class Processor {
    /** A handler that always breaks its connection or loses its race must end up on the ladder. */
    private static final int FREE_RERUNS = 10;

    private static final int MAX_CRASHES = 3;

    private final Plan plan;
    private final InboxStore inbox;
    private final HoldStore holds;
    private final SubscriptionMeters meters;
    private final Patience patience;

    /** A suspect runs alone, so that a crash can be blamed on it. */
    private final ReadWriteLock alone = new ReentrantReadWriteLock();

    Processor(Plan plan, InboxStore inbox, HoldStore holds, SubscriptionMeters meters, Patience patience) {
        this.plan = plan;
        this.inbox = inbox;
        this.holds = holds;
        this.meters = meters;
        this.patience = patience;
    }

    /** Returns the jobs that must be put off, in their order. Usually there is none. */
    List<Job> process(Turn turn) {
        try {
            inGroups(turn);
            return List.of();
        } catch (InboxBusy e) {
            // Someone else is at work on one of them, or frozen in it. Singly, that one holds up only its key.
            turn.jobs().forEach(Job::keepOutOfBatches);
        } catch (RuntimeException | Error e) {
            patience.failed(e);
        }
        return turn.jobs().stream().filter(job -> !job.isSettled()).toList();
    }

    private void inGroups(Turn turn) {
        List<Job> jobs = turn.jobs();
        int from = 0;
        while (from < jobs.size()) {
            Job first = jobs.get(from);
            int to = from + 1;
            while (first.canBatch()
                    && to < jobs.size()
                    && to - from < plan.batchSize()
                    && jobs.get(to).canBatch()) {
                to++;
            }
            Lock lock = first.suspect() ? alone.writeLock() : alone.readLock();
            lock.lock();
            try {
                if (first.suspect() && first.id() != null) {
                    runSuspect(first, requireNonNull(first.id()));
                } else if (jobs.size() == 1 && first.isOrdinary()) {
                    run(turn);
                } else {
                    run(List.copyOf(jobs.subList(from, to)));
                }
            } finally {
                lock.unlock();
            }
            from = to;
        }
    }

    private void runSuspect(Job job, String id) {
        AtomicInteger crashes = new AtomicInteger();
        if (!patience.insist(job::isLive, () -> crashes.set(inbox.unendedStarts(plan.subscriber(), id)))) {
            return;
        }
        if (crashes.get() >= MAX_CRASHES) {
            job.condemn(Unprocessable.forGood(
                    ParkCause.CRASHED, "The process died " + crashes + " times while handling it alone", null));
        }
        try {
            if (patience.insist(job::isLive, () -> inbox.noteStart(plan.subscriber(), id, crashes.get() + 1))) {
                run(List.of(job));
            }
        } finally {
            // Also after a note that seemed to fail, since it may have committed.
            patience.insist(() -> true, () -> inbox.noteEnd(plan.subscriber(), id));
        }
    }

    private void run(List<Job> group) {
        run(new Turn.Fixed(group));
    }

    private void run(Turn turn) {
        Backoff backoff = new Backoff(Duration.ofMillis(5), Duration.ofSeconds(1));
        int reruns = 0;
        Turn open = turn;
        for (List<Job> jobs = live(turn.jobs()); !jobs.isEmpty(); jobs = live(jobs)) {
            Streak streak =
                    new Streak(inbox, new Attempt(inbox, plan, meters, jobs), open, this::mayFollow, this::succeeded);
            // A rerun has no successor, which would inherit its count.
            open = new Turn.Fixed(jobs);
            try {
                streak.run();
                return;
            } catch (InboxBusy e) {
                throw e;
            } catch (Attempt.KeysHeld e) {
                jobs = joinHolds(streak.last().jobs(), streak.last().claim());
            } catch (TransactionEnded e) {
                Thread.interrupted();
                patience.succeeded();
                jobs = parkWithoutRetry(streak.last(), e);
            } catch (Throwable e) {
                // Errors too: one message's StackOverflowError must not end a worker.
                Thread.interrupted();
                jobs = streak.last().jobs();
                if (!streak.last().reachedHandlers()) {
                    patience.failed(e);
                    reruns = 0;
                } else if (!(e instanceof TransientFailure) || ++reruns > FREE_RERUNS) {
                    patience.succeeded();
                    failed(jobs, e instanceof TransientFailure ? requireNonNullElse(e.getCause(), e) : e);
                    return;
                }
                if (!patience.pause(backoff)) {
                    return;
                }
            }
        }
    }

    private boolean mayFollow(Job job) {
        return job.isOrdinary() && job.isLive() && !patience.isClosing();
    }

    private void succeeded(Attempt attempt) {
        List<Job> jobs = attempt.jobs();
        Thread.interrupted();
        patience.succeeded();
        // Even if the delivery is lost by now: the record is what stops its redelivery from calling out again.
        if (attempt.isExternal() && attempt.handled() > 0 && !patience.insist(() -> true, attempt::recordIds)) {
            return;
        }
        meters.handled(attempt.handled());
        meters.duplicates(jobs.size() - attempt.handled());
        jobs.forEach(job -> job.settle(job::done));
    }

    /**
     * Drops the duplicates, stores the jobs whose keys are held, and returns the rest. A hold that has just ended leaves
     * its jobs here.
     */
    private List<Job> joinHolds(List<Job> jobs, InboxStore.Claim claim) {
        List<Job> rest = new ArrayList<>();
        for (Job job : jobs) {
            if (claim.isHandled(job.id())) {
                meters.duplicates(1);
                job.settle(job::done);
            } else {
                rest.add(job);
            }
        }
        for (String key : claim.heldKeys()) {
            List<Job> line =
                    rest.stream().filter(job -> key.equals(job.waitsOnKey())).toList();
            patience.insist(() -> line.stream().anyMatch(Job::isLive), () -> {
                if (holds.join(
                        plan.subscriber(), key, line.stream().map(Job::received).toList())) {
                    line.forEach(job -> job.settle(job::done));
                    rest.removeAll(line);
                }
            });
        }
        return rest;
    }

    /**
     * Parks what the handlers got, since even a smaller batch could repeat work that stands. Of one key it parks only
     * the first, which holds the others back. Returns the jobs that are left.
     */
    private List<Job> parkWithoutRetry(Attempt attempt, TransactionEnded failure) {
        Set<String> keys = new HashSet<>();
        List<Job> rest = new ArrayList<>();
        boolean allParked = true;
        for (Job job : attempt.jobs()) {
            String key = job.received().key();
            if (attempt.claim().isHandled(job.id())) {
                meters.duplicates(1);
                job.settle(job::done);
            } else if (attempt.hasPassedOn(job) && (key == null || keys.add(key))) {
                meters.failed(job, failure, null);
                park(
                        job,
                        ParkCause.PERMANENT,
                        job.failures() + 1,
                        failure.getMessage() + "\nCaused by: " + Errors.describe(requireNonNull(failure.getCause())));
                allParked &= job.isSettled();
            } else {
                rest.add(job);
            }
        }
        // Otherwise each of them would be parked in its turn, and need a replay of its own.
        List<String> ids = rest.stream().map(job -> requireNonNull(job.id())).toList();
        if (allParked && !ids.isEmpty()) {
            patience.insist(() -> true, () -> inbox.forgetUnfinished(plan.subscriber(), ids));
        }
        return rest;
    }

    private void failed(List<Job> jobs, Throwable failure) {
        if (jobs.size() > 1) {
            run(jobs.subList(0, jobs.size() / 2));
            run(jobs.subList(jobs.size() / 2, jobs.size()));
            return;
        }
        Job job = jobs.get(0);
        if (!(failure instanceof Unprocessable defect)) {
            List<Duration> delays = plan.ladder().delaysFor(failure);
            ParkCause cause = delays.isEmpty() ? ParkCause.PERMANENT : ParkCause.EXHAUSTED;
            retryOrPark(job, failure, delays, cause, Errors.describe(failure));
        } else if (defect.isPermanent()) {
            park(job, defect.parkCause(), job.failures(), defect.describe());
        } else {
            retryOrPark(job, failure, plan.ladder().delays(), defect.parkCause(), defect.describe());
        }
    }

    private void retryOrPark(Job job, Throwable failure, List<Duration> delays, ParkCause cause, String error) {
        int attempts = job.failures() + 1;
        meters.failed(job, failure, attempts <= delays.size() ? delays.get(attempts - 1) : null);
        if (attempts <= delays.size()) {
            HoldStore.Retry retry = new HoldStore.Retry(delays.get(attempts - 1), attempts, error);
            patience.insist(job::isLive, () -> job.settle(() -> job.retry(retry)));
        } else {
            park(job, cause, attempts, error);
        }
    }

    private void park(Job job, ParkCause cause, int attempts, String error) {
        Parked parked = new Parked(plan.subscriber(), job.received(), cause, attempts, error);
        patience.insist(job::isLive, () -> job.settle(() -> job.park(parked)));
    }

    /** Looks until nothing changes, so that what is left has no dead job before a live one of its key. */
    private List<Job> live(List<Job> jobs) {
        if (patience.hasRunOut()) {
            return List.of();
        }
        List<Job> live = jobs.stream().filter(Job::isLive).toList();
        return live.size() == jobs.size() ? jobs : live(live);
    }
}
