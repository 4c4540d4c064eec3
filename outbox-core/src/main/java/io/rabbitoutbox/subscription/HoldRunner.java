package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.DueCursor;
import io.rabbitoutbox.runtime.HeapSize;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.spi.Scheduler;
import io.rabbitoutbox.subscription.handle.Processor;
import io.rabbitoutbox.subscription.receive.Dispatcher;
import io.rabbitoutbox.subscription.retry.HeldBatch;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Works off a subscription's due holds: retries and followers of held keys, and replayed messages. Any instance may
 * claim a hold. A claim only saves double work; order comes from handling a hold from its start, through the inbox.
 */
final class HoldRunner {
    private static final Duration CLAIM_LIFETIME = Duration.ofSeconds(5);
    private static final Duration RENEW_PERIOD = Duration.ofMillis(1500);
    private static final long CONTENDED_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final SubscriptionSettings settings;
    private final HoldStore holds;
    private final Processor processor;
    private final OutageRetry outages;
    private final SubscriptionMeters meters;
    private final Dispatcher dispatcher;
    private final Scheduler scheduler;
    private final Set<HoldStore.Claimed> claims = ConcurrentHashMap.newKeySet();
    private final DueCursor cursor;
    private final Loop loop;
    private Deadline renewAt;

    HoldRunner(
            Scheduler scheduler,
            SubscriptionSettings settings,
            HoldStore holds,
            Processor processor,
            OutageRetry outages,
            SubscriptionMeters meters,
            Dispatcher dispatcher) {
        this.scheduler = scheduler;
        this.settings = settings;
        this.holds = holds;
        this.processor = processor;
        this.outages = outages;
        this.meters = meters;
        this.dispatcher = dispatcher;
        this.cursor = new DueCursor(scheduler::nanoTime);
        this.loop = new Loop(scheduler, "outbox-" + subscription() + "-holds", this::step);
        this.renewAt = Deadline.after(scheduler, Duration.ZERO);
    }

    String subscription() {
        return settings.subscriber().name();
    }

    Loop loop() {
        return loop;
    }

    /** Is told after each of the store's polls which of this subscription's holds is due first, if it has any. */
    void polled(HoldStore.@Nullable NextDue next) {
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
        int room = 4 * settings.concurrency() - claims.size();
        if (outages.isClosing() || room < 2 * settings.concurrency()) {
            return Loop.UNTIL_WOKEN;
        }
        List<HoldStore.NextDue> next = cursor.read(
                from -> List.copyOf(holds.nextDue(Set.of(subscription()), from).values()));
        if (next.isEmpty() || next.get(0).nanosLeft() > 0) {
            return next.isEmpty() ? Loop.UNTIL_WOKEN : next.get(0).nanosLeft();
        }
        List<HoldStore.Claimed> claimed =
                holds.claim(settings.subscriber(), next.get(0).dueAt(), room, CLAIM_LIFETIME);
        claims.addAll(claimed);
        claimed.forEach(claim -> dispatcher.add(() -> work(claim)));
        return claimed.isEmpty() ? CONTENDED_NANOS : 0;
    }

    private void work(HoldStore.Claimed claim) {
        try (MemoryBudget.Share memory = MemoryBudget.PROCESS.newShare()) {
            List<HoldStore.Held> messages = new ArrayList<>();
            if (outages.repeat(() -> true, () -> messages.addAll(holds.read(claim)))) {
                messages.forEach(held -> memory.add(HeapSize.of(held.received().message())));
                HeldBatch batch = new HeldBatch(claim, () -> !outages.isClosing());
                processor.process(messages.stream()
                        .map(held -> settings.reader().read(held.received().message(), batch.originOf(held)))
                        .toList());
                outages.repeat(() -> true, () -> finish(claim, batch.progress()));
            }
        } finally {
            claims.remove(claim);
            loop.wake();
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
