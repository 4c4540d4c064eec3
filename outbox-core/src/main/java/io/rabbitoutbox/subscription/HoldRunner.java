package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.DueCursor;
import io.rabbitoutbox.runtime.HeapSize;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.subscription.handle.Processor;
import io.rabbitoutbox.subscription.receive.Dispatcher;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.retry.HeldBatch;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import io.rabbitoutbox.subscription.retry.StopSwitch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Works off a subscription's due holds: retries and followers of held keys, and replayed messages. Any instance may
 * claim a hold. A claim only saves double work; order comes from handling a hold from its start, through the inbox.
 */
final class HoldRunner {
    private static final Duration CLAIM_LIFETIME = Duration.ofSeconds(5);
    private static final Duration RENEW_PERIOD = Duration.ofMillis(1500);
    private static final long CONTENDED_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** While workers have holds, this lets more become due, so that one claim takes many. */
    private static final Duration BETWEEN_CLAIMS = Duration.ofMillis(10);

    /** How long a hold keeps its worker while other work waits, so that a long one does not delay a retry. */
    private static final Duration TURN = Duration.ofMillis(250);

    private final SubscriptionSettings settings;
    private final HoldStore holds;
    private final Processor processor;
    private final OutageRetry outages;
    private final SubscriptionMeters meters;
    private final Dispatcher dispatcher;
    private final StopSwitch stops;
    private final Scheduler scheduler;
    private final Set<HoldStore.Claimed> claims = ConcurrentHashMap.newKeySet();
    private final DueCursor cursor;
    private final Loop loop;
    private final int holdsInBatch;
    private final int mostClaims;
    private Deadline renewAt;
    private Deadline claimAt;

    /** The claims that no worker has taken yet. While there are any, one task for them is with the dispatcher. */
    private final List<HoldStore.Claimed> waiting = new ArrayList<>();

    HoldRunner(
            Scheduler scheduler,
            SubscriptionSettings settings,
            HoldStore holds,
            Processor processor,
            OutageRetry outages,
            SubscriptionMeters meters,
            Dispatcher dispatcher,
            StopSwitch stops) {
        this.stops = stops;
        this.scheduler = scheduler;
        this.settings = settings;
        this.holds = holds;
        this.processor = processor;
        this.outages = outages;
        this.meters = meters;
        this.dispatcher = dispatcher;
        this.holdsInBatch = settings.reader().routes().hasBatches() ? settings.batchSize() : 1;
        // It claims well ahead of the workers, since only a retry that is claimed can go ahead of other holds.
        this.mostClaims = 16 * settings.concurrency() + Math.min(2000, (settings.concurrency() + 1) * holdsInBatch);
        this.cursor = new DueCursor(scheduler::nanoTime);
        this.loop = new Loop(scheduler, "outbox-" + subscription() + "-holds", this::step);
        this.renewAt = Deadline.after(scheduler, Duration.ZERO);
        this.claimAt = renewAt;
    }

    String subscription() {
        return settings.subscriber().name();
    }

    Loop loop() {
        return loop;
    }

    /** Is told after each of the store's polls which of its holds is due first, if it has any, and whether it is paused. */
    void polled(HoldStore.@Nullable NextDue next, boolean paused) {
        stops.polled(paused, next != null && next.nanosLeft() == 0, dispatcher.isIdle());
        if (next != null && next.nanosLeft() < StorePolls.HOLDS_NANOS) {
            loop.wake();
        }
        if (dispatcher.isIdle()) {
            // Otherwise a failure whose delivery was then lost would be reported until the next message.
            outages.succeeded();
        }
    }

    private long step() {
        if (renewAt.hasPassed()) {
            if (!claims.isEmpty()) {
                holds.renew(List.copyOf(claims), CLAIM_LIFETIME);
            }
            renewAt = Deadline.after(scheduler, RENEW_PERIOD);
        }
        long wait = claimDueHolds();
        return claims.isEmpty() ? wait : Math.min(wait, renewAt.nanosLeft());
    }

    /** Claims as many as there is room for, and returns the nanoseconds until more may be due. */
    private long claimDueHolds() {
        int room = mostClaims - claims.size();
        int allowed = stops.mostClaims() - claims.size();
        if (outages.isClosing() || room < Math.max(settings.concurrency(), holdsInBatch) || allowed <= 0) {
            return Loop.UNTIL_WOKEN;
        } else if (!claims.isEmpty() && !claimAt.hasPassed()) {
            return claimAt.nanosLeft();
        }
        claimAt = Deadline.after(scheduler, BETWEEN_CLAIMS);
        List<HoldStore.NextDue> next = cursor.read(
                from -> List.copyOf(holds.nextDue(Set.of(subscription()), from).values()));
        if (next.isEmpty() || next.get(0).nanosLeft() > 0) {
            return next.isEmpty() ? Loop.UNTIL_WOKEN : next.get(0).nanosLeft();
        }
        List<HoldStore.Claimed> claimed =
                holds.claim(settings.subscriber(), next.get(0).dueAt(), Math.min(room, allowed), CLAIM_LIFETIME);
        claims.addAll(claimed);
        offer(claimed);
        return claimed.isEmpty() ? CONTENDED_NANOS : 0;
    }

    /** A hold whose first message is a retry goes ahead of those that are being worked off. */
    private synchronized void offer(List<HoldStore.Claimed> claimed) {
        if (waiting.isEmpty() && !claimed.isEmpty()) {
            dispatcher.add(this::work);
        }
        waiting.addAll(claimed);
        waiting.sort(Comparator.comparing(claim -> claim.attempts() == 0));
    }

    private synchronized List<HoldStore.Claimed> take() {
        List<HoldStore.Claimed> first = waiting.subList(0, Math.min(holdsInBatch, waiting.size()));
        List<HoldStore.Claimed> taken = new ArrayList<>(first);
        first.clear();
        if (!waiting.isEmpty()) {
            dispatcher.add(this::work);
        }
        return taken;
    }

    private void work() {
        List<HoldStore.Claimed> taken = take();
        try (MemoryBudget.Share memory = MemoryBudget.PROCESS.newShare()) {
            List<HeldBatch> batches = new ArrayList<>();
            List<ReceivedMessage> messages = new ArrayList<>();
            while (batches.size() < taken.size() && hasRoom(messages, memory)) {
                HeldBatch batch = new HeldBatch(taken.get(batches.size()), () -> !outages.isClosing());
                if (!outages.repeat(() -> true, () -> messages.addAll(read(batch, memory)))) {
                    return;
                }
                batches.add(batch);
            }
            List<HoldStore.Claimed> unread = taken.subList(batches.size(), taken.size());
            offer(unread);
            unread.clear();
            process(batches, messages);
        } finally {
            taken.forEach(claims::remove);
            loop.wake();
        }
    }

    /** Several workers read at once, so each takes only a small part of what memory allows. */
    private boolean hasRoom(List<ReceivedMessage> batch, MemoryBudget.Share memory) {
        return processor.hasRoom(batch) && memory.held() <= memory.limit() / 16;
    }

    private List<ReceivedMessage> read(HeldBatch batch, MemoryBudget.Share memory) {
        List<HoldStore.Held> rows = holds.read(batch.claim());
        rows.forEach(held -> memory.add(HeapSize.of(held.received().message())));
        return rows.stream()
                .map(held -> settings.reader().read(held.received().message(), batch.originOf(held)))
                .toList();
    }

    private void process(List<HeldBatch> batches, List<ReceivedMessage> messages) {
        Deadline turn = Deadline.after(scheduler, TURN);
        Set<Object> unsettled =
                processor
                        .process(messages, () -> batches.size() > 1 || !turn.hasPassed() || !dispatcher.hasReady())
                        .stream()
                        .map(ReceivedMessage::sequence)
                        .collect(Collectors.toSet());
        for (HeldBatch batch : batches) {
            HoldStore.Progress progress = batch.progress();
            boolean putOff =
                    progress.done().isEmpty() && progress.failed() == null && unsettled.contains(batch.claim());
            // A claim that is left to run out is the pause for a hold that could not move, and keeps it a suspect.
            if (!putOff || outages.isClosing() || stops.stopsHandlers()) {
                outages.repeat(() -> true, () -> finish(batch.claim(), progress));
            }
        }
    }

    private void finish(HoldStore.Claimed claim, HoldStore.Progress progress) {
        if (holds.finish(claim, progress)) {
            meters.parked(requireNonNull(progress.parked()));
        } else if (progress.retry() != null) {
            meters.retried();
        }
    }
}
