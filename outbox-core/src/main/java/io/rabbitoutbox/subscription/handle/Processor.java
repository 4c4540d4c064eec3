package io.rabbitoutbox.subscription.handle;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.spi.InboxBusy;
import io.rabbitoutbox.spi.StorePorts;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.subscription.receive.MessageReader;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.retry.CrashSuspects;
import io.rabbitoutbox.subscription.retry.Failures;
import io.rabbitoutbox.subscription.retry.Ladder;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Takes messages, in their order, through attempts until each is settled or its origin has taken it back. An outage of
 * the database therefore keeps the worker here. All workers of a subscription share it.
 */
public final class Processor {
    /** What a subscription handles its messages with. */
    public record Setup(
            Subscriber subscriber,
            WorkQueue queue,
            MessageReader reader,
            int batchSize,
            StorePorts store,
            SubscriptionMeters meters) {}

    /** A handler that always breaks its connection or loses its race must end up on the ladder. */
    private static final int FREE_RERUNS = 10;

    private final Setup setup;
    private final OutageRetry outages;
    private final Failures failures;
    private final CrashSuspects suspects;

    public Processor(Setup setup, Ladder ladder, OutageRetry outages) {
        this.setup = setup;
        this.outages = outages;
        this.failures = new Failures(setup.subscriber, ladder, setup.meters, outages);
        this.suspects = new CrashSuspects(setup.subscriber, setup.store.inbox(), outages);
    }

    /** Returns the messages that must be tried again after a pause, in their order. Usually there is none. */
    public List<ReceivedMessage> process(List<ReceivedMessage> messages) {
        try {
            int from = 0;
            while (from < messages.size()) {
                List<ReceivedMessage> batch = firstBatch(messages.subList(from, messages.size()));
                try (CrashSuspects.Permit permit = suspects.admit(batch.get(0))) {
                    settle(batch);
                }
                from += batch.size();
            }
            return List.of();
        } catch (InboxBusy e) {
            // Another worker is busy with one of them, or frozen in it. Taken singly, that one holds up only its key.
            messages.forEach(ReceivedMessage::keepOutOfBatches);
        } catch (RuntimeException | Error e) {
            outages.failed(e);
        }
        return messages.stream().filter(message -> !message.isSettled()).toList();
    }

    private List<ReceivedMessage> firstBatch(List<ReceivedMessage> messages) {
        int size = 1;
        while (size < Math.min(messages.size(), setup.batchSize)
                && messages.get(0).canBatch()
                && messages.get(size).canBatch()) {
            size++;
        }
        return messages.subList(0, size);
    }

    /** Each result of an attempt leads to the messages that are left for the next one. */
    private void settle(List<ReceivedMessage> batch) {
        Backoff backoff = new Backoff(Duration.ofMillis(5), Duration.ofSeconds(1));
        int reruns = 0;
        for (List<ReceivedMessage> left = live(batch); !left.isEmpty(); left = live(left)) {
            Attempt attempt = new Attempt(setup, left);
            left = switch (attempt.run()) {
                case COMMITTED -> acknowledge(attempt);
                case KEY_IS_HELD -> storeBehindHolds(attempt);
                case ENDED_BY_HANDLER -> parkWhatHandlersGot(attempt);
                case FAILED -> splitOrFail(attempt);
                case INTERRUPTED -> ++reruns > FREE_RERUNS ? splitOrFail(attempt) : after(backoff, left);
                case NOT_CLAIMED -> {
                    outages.failed(attempt.failure());
                    reruns = 0;
                    yield after(backoff, left);
                }
            };
        }
    }

    private List<ReceivedMessage> after(Backoff backoff, List<ReceivedMessage> messages) {
        return outages.pause(backoff) ? messages : List.of();
    }

    private List<ReceivedMessage> acknowledge(Attempt attempt) {
        outages.succeeded();
        Set<String> handled = attempt.givenToHandlers();
        // The id is recorded even if the delivery is lost by now, since that stops its redelivery from calling out
        // again.
        if (!attempt.isExternal() || handled.isEmpty() || outages.repeat(() -> true, () -> record(handled))) {
            setup.meters.handled(handled.size());
            setup.meters.duplicates(attempt.messages().size() - handled.size());
            attempt.messages().forEach(ReceivedMessage::acknowledge);
        }
        return List.of();
    }

    private void record(Set<String> ids) throws Exception {
        setup.store.inbox().transact(transaction -> transaction.claim(setup.subscriber, ids, Set.of()));
    }

    /** A hold that has just ended leaves its messages for the next attempt. */
    private List<ReceivedMessage> storeBehindHolds(Attempt attempt) {
        List<ReceivedMessage> left = dropDuplicates(attempt);
        for (String key : attempt.claim().heldKeys()) {
            List<ReceivedMessage> ofKey = left.stream()
                    .filter(message -> key.equals(message.keyToWaitFor()))
                    .toList();
            outages.repeat(() -> ofKey.stream().anyMatch(ReceivedMessage::isLive), () -> {
                if (setup.store
                        .holds()
                        .join(
                                setup.subscriber,
                                key,
                                ofKey.stream().map(ReceivedMessage::content).toList())) {
                    ofKey.forEach(ReceivedMessage::acknowledge);
                    left.removeAll(ofKey);
                }
            });
        }
        return left;
    }

    /** Even a smaller batch could repeat work that stands. Of one key only the first is parked, and holds the others back. */
    private List<ReceivedMessage> parkWhatHandlersGot(Attempt attempt) {
        outages.succeeded();
        Set<String> keys = new HashSet<>();
        List<ReceivedMessage> left = new ArrayList<>();
        boolean allParked = true;
        for (ReceivedMessage message : dropDuplicates(attempt)) {
            String key = message.content().key();
            if (attempt.givenToHandlers().contains(message.id()) && (key == null || keys.add(key))) {
                failures.settle(message, attempt.failure());
                allParked &= message.isSettled();
            } else {
                left.add(message);
            }
        }
        // Otherwise each of the others would be parked in its turn, and need a replay of its own.
        List<String> ids =
                left.stream().map(message -> requireNonNull(message.id())).toList();
        if (allParked && !ids.isEmpty()) {
            outages.repeat(() -> true, () -> setup.store.inbox().forgetUnfinished(setup.subscriber, ids));
        }
        return left;
    }

    /** A batch is halved until the bad message fails alone, so that no other spends an attempt. */
    private List<ReceivedMessage> splitOrFail(Attempt attempt) {
        outages.succeeded();
        List<ReceivedMessage> messages = attempt.messages();
        if (messages.size() == 1) {
            failures.settle(messages.get(0), attempt.failure());
        } else {
            settle(messages.subList(0, messages.size() / 2));
            settle(messages.subList(messages.size() / 2, messages.size()));
        }
        return List.of();
    }

    private List<ReceivedMessage> dropDuplicates(Attempt attempt) {
        List<ReceivedMessage> left = new ArrayList<>();
        for (ReceivedMessage message : attempt.messages()) {
            if (attempt.claim().isHandled(message.id())) {
                setup.meters.duplicates(1);
                message.acknowledge();
            } else {
                left.add(message);
            }
        }
        return left;
    }

    /** It filters again until nothing changes, because a channel can close halfway and leave a message without its predecessor. */
    private List<ReceivedMessage> live(List<ReceivedMessage> messages) {
        if (messages.isEmpty() || outages.hasGivenUp()) {
            return List.of();
        }
        List<ReceivedMessage> live =
                messages.stream().filter(ReceivedMessage::isLive).toList();
        return live.size() == messages.size() ? messages : live(live);
    }
}
