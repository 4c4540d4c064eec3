package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.runtime.DueCursor;
import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.subscription.handle.Processor;
import io.rabbitoutbox.subscription.retry.HeldBatch;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Works off a subscription's due holds: retries and followers of held keys, and replayed messages. Any instance may
 * claim a hold. A claim only saves double work; order comes from handling a hold from its start, through the inbox.
 */
final class HoldRunner {
    private static final Duration CLAIM_LIFETIME = Duration.ofSeconds(5);
    private static final Duration RENEW_PERIOD = Duration.ofMillis(1500);
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long CONTENDED_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final SubscriptionSettings settings;
    private final HoldStore holds;
    private final Processor processor;
    private final OutageRetry outages;
    private final SubscriptionMeters meters;
    private final Consumer<Runnable> workers;
    private final Set<HoldStore.Claimed> claims = ConcurrentHashMap.newKeySet();
    private final DueCursor cursor;
    private final LongSupplier clock;
    private long renewAt;

    HoldRunner(
            SubscriptionSettings settings,
            HoldStore holds,
            Processor processor,
            OutageRetry outages,
            SubscriptionMeters meters,
            Consumer<Runnable> workers,
            LongSupplier clock) {
        this.settings = settings;
        this.holds = holds;
        this.processor = processor;
        this.outages = outages;
        this.meters = meters;
        this.workers = workers;
        this.clock = clock;
        this.cursor = new DueCursor(clock);
        this.renewAt = clock.getAsLong();
    }

    /** Claims what is due and there is room for, and returns the nanoseconds until it should look again. */
    long step() {
        if (clock.getAsLong() - renewAt >= 0) {
            if (!claims.isEmpty()) {
                holds.renew(List.copyOf(claims), CLAIM_LIFETIME);
            }
            renewAt = clock.getAsLong() + RENEW_PERIOD.toNanos();
        }
        int room = 4 * settings.concurrency() - claims.size();
        if (outages.isClosing() || room < 2 * settings.concurrency()) {
            return POLL_NANOS;
        }
        List<HoldStore.NextDue> next = cursor.read(from -> holds.nextDue(settings.subscriber(), from));
        if (next.isEmpty() || next.get(0).nanosLeft() > 0) {
            return next.isEmpty()
                    ? POLL_NANOS
                    : Math.min(POLL_NANOS, next.get(0).nanosLeft());
        }
        List<HoldStore.Claimed> claimed =
                holds.claim(settings.subscriber(), next.get(0).dueAt(), room, CLAIM_LIFETIME);
        claims.addAll(claimed);
        claimed.forEach(claim -> workers.accept(() -> work(claim)));
        return claimed.isEmpty() ? CONTENDED_NANOS : 0;
    }

    private void work(HoldStore.Claimed claim) {
        try {
            List<HoldStore.Held> messages = new ArrayList<>();
            if (outages.repeat(() -> true, () -> messages.addAll(holds.read(claim)))) {
                HeldBatch batch = new HeldBatch(claim, () -> !outages.isClosing());
                processor.process(messages.stream()
                        .map(held -> settings.reader().read(held.received().message(), batch.originOf(held)))
                        .toList());
                outages.repeat(() -> true, () -> finish(claim, batch.progress()));
            }
        } finally {
            claims.remove(claim);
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
