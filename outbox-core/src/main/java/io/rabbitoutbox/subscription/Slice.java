package io.rabbitoutbox.subscription;

import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.spi.Parked;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The first messages of a claimed hold, handled in order until one fails. One worker uses it. */
final class Slice {
    private final HoldStore.Claimed claim;
    private final BooleanSupplier running;
    private final List<Job> jobs = new ArrayList<>();
    private final List<Long> done = new ArrayList<>();
    private HoldStore.@Nullable Held failed;
    private HoldStore.@Nullable Retry retry;
    private @Nullable Parked parked;

    Slice(Plan plan, HoldStore.Claimed claim, List<HoldStore.Held> messages, BooleanSupplier running) {
        this.claim = claim;
        this.running = running;
        messages.forEach(held -> jobs.add(new HeldJob(plan, held)));
    }

    List<Job> jobs() {
        return jobs;
    }

    HoldStore.Progress progress() {
        return new HoldStore.Progress(done, failed, retry, parked);
    }

    private final class HeldJob extends Job {
        private final HoldStore.Held held;

        HeldJob(Plan plan, HoldStore.Held held) {
            super(plan, held.received().message());
            this.held = held;
        }

        @Override
        @Nullable
        String waitsOnKey() {
            return null;
        }

        @Override
        int failures() {
            return held.id() == claim.headId() ? claim.attempts() : 0;
        }

        @Override
        boolean suspect() {
            return claim.suspect();
        }

        @Override
        boolean isLive() {
            return failed == null && running.getAsBoolean();
        }

        @Override
        void done() {
            done.add(held.id());
        }

        @Override
        void retry(HoldStore.Retry verdict) {
            failed = held;
            retry = verdict;
        }

        @Override
        void park(Parked verdict) {
            failed = held;
            parked = verdict;
        }
    }
}
