package io.rabbitoutbox.subscription.handle;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.intercept.Interceptors;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.spi.store.Interception;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.receive.BatchLimit;
import io.rabbitoutbox.subscription.receive.MessageReader;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.retry.CrashSuspects;
import io.rabbitoutbox.subscription.retry.Failures;
import io.rabbitoutbox.subscription.retry.Ladder;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import io.rabbitoutbox.subscription.retry.StopSwitch;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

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
            BatchLimit batchLimit,
            @Nullable Duration handlerTimeout,
            StorePorts store,
            SubscriptionMeters meters) {}

    /** A batch, apart from the messages that must wait or that follow such a message in its sequence. */
    private record Split(List<ReceivedMessage> free, List<ReceivedMessage> waiting) {
        static Split of(List<ReceivedMessage> batch, Set<String> takenIds) {
            return by(batch, message -> message.id() != null && takenIds.contains(message.id()));
        }

        static Split by(List<ReceivedMessage> batch, Predicate<ReceivedMessage> mustWait) {
            Split split = new Split(new ArrayList<>(), new ArrayList<>());
            Set<Object> sequences = new HashSet<>();
            for (ReceivedMessage message : batch) {
                if (mustWait.test(message)) {
                    sequences.add(message.sequence());
                }
                (sequences.contains(message.sequence()) ? split.waiting : split.free).add(message);
            }
            return split;
        }
    }

    /** A handler that always breaks its connection or loses its race must end up on the ladder. */
    private static final int FREE_RERUNS = 10;

    private final Setup setup;
    private final OutageRetry outages;
    private final Interceptors interceptors;
    private final Failures failures;
    private final CrashSuspects suspects;
    private final HandlerWatch watch;
    private final StopSwitch stops;
    private final Function<Attempt, Attempt.Result> runner;
    private final Set<String> idsInBatches = ConcurrentHashMap.newKeySet();

    public Processor(Setup setup, Ladder ladder, OutageRetry outages, HandlerWatch watch, StopSwitch stops) {
        this.stops = stops;
        this.setup = setup;
        this.outages = outages;
        this.watch = watch;
        this.interceptors = new Interceptors(setup.store);
        this.failures = new Failures(setup.subscriber, ladder, setup.meters, outages, stops, setup.store.history());
        this.suspects = new CrashSuspects(setup.subscriber, setup.store.inbox(), outages);
        this.runner = setup.handlerTimeout == null
                ? watch::run
                : new TimeLimit(setup.subscriber.name(), setup.handlerTimeout, watch)::run;
    }

    /**
     * Returns the messages that must be tried again after a pause, in their order. Usually there is none.
     *
     * @param goOn is asked before each batch but the first
     */
    public List<ReceivedMessage> process(List<ReceivedMessage> messages, BooleanSupplier goOn) {
        watch.moved();
        // The sequences in which a message must wait, and with it all later ones.
        Set<Object> putOff = new HashSet<>(0);
        try {
            suspects.lookUp(messages);
            for (int from = 0; from < messages.size() && (from == 0 || goOn.getAsBoolean()); ) {
                List<ReceivedMessage> next = firstBatch(messages.subList(from, messages.size()));
                from += next.size();
                List<ReceivedMessage> batch = live(next, putOff);
                if (!batch.isEmpty() && !suspects.run(batch, () -> settleByPassedHeaders(batch, putOff))) {
                    putOff.add(batch.get(0).sequence());
                }
            }
        } catch (RuntimeException | Error e) {
            outages.failed(e);
        }
        List<ReceivedMessage> unsettled = new ArrayList<>(messages);
        unsettled.removeIf(ReceivedMessage::isSettled);
        return live(unsettled, Set.of());
    }

    /** Whether the messages are one batch, which has room for more. */
    public boolean hasRoom(List<ReceivedMessage> messages) {
        return messages.isEmpty()
                || (setup.batchLimit.hasRoom(messages) && messages.stream().allMatch(ReceivedMessage::canBatch));
    }

    private List<ReceivedMessage> firstBatch(List<ReceivedMessage> messages) {
        int size = 1;
        while (size < messages.size() && setup.batchLimit.allows(messages.subList(0, size), messages.get(size))) {
            size++;
        }
        return messages.subList(0, size);
    }

    /** A transaction has one context, such as a tenant's, so its messages must agree in the passed headers. */
    private void settleByPassedHeaders(List<ReceivedMessage> batch, Set<Object> putOff) {
        Interception interception = setup.store.interception();
        List<ReceivedMessage> left = batch;
        while (left.size() > 1 && !interception.passedHeaders().isEmpty()) {
            Message first = left.get(0).content().message();
            Split split = Split.by(
                    left, other -> !interception.agree(first, other.content().message()));
            settleAroundOtherBatches(split.free, putOff);
            left = split.waiting;
        }
        if (!left.isEmpty()) {
            settleAroundOtherBatches(left, putOff);
        }
    }

    /** A duplicate of a message in another worker's batch comes last, or all of this batch would wait for that one. */
    private void settleAroundOtherBatches(List<ReceivedMessage> batch, Set<Object> putOff) {
        if (!batch.get(0).canBatch()) {
            settle(batch, putOff);
            return;
        }
        Set<String> taken = new HashSet<>();
        Set<String> own = new HashSet<>();
        for (ReceivedMessage message : batch) {
            String id = requireNonNull(message.id());
            (own.contains(id) || idsInBatches.add(id) ? own : taken).add(id);
        }
        Split split = Split.of(batch, taken);
        try {
            settle(split.free, putOff);
        } finally {
            own.forEach(idsInBatches::remove);
        }
        settle(split.waiting, putOff);
    }

    /** Each result of an attempt leads to the messages that are left for the next one. */
    private void settle(List<ReceivedMessage> batch, Set<Object> putOff) {
        Backoff backoff = new Backoff(Duration.ofMillis(5), Duration.ofSeconds(1));
        int reruns = 0;
        for (List<ReceivedMessage> left = live(batch, putOff); !left.isEmpty(); left = live(left, putOff)) {
            if (watch.hasTooManyAbandoned() || stops.stopsHandlers()) {
                left.forEach(message -> putOff.add(message.sequence()));
                return;
            }
            Attempt attempt = new Attempt(setup, interceptors, left);
            left = switch (runner.apply(attempt)) {
                case COMMITTED -> acknowledge(attempt);
                case BUSY -> goAroundBusyIds(attempt, putOff);
                case KEY_IS_HELD -> storeBehindHolds(attempt);
                case ENDED_BY_HANDLER -> parkWhatHandlersGot(attempt);
                case FAILED -> attempt.isShared() ? settleEachAlone(attempt, putOff) : splitOrFail(attempt, putOff);
                case INTERRUPTED ->
                    attempt.isShared()
                            ? settleEachAlone(attempt, putOff)
                            : ++reruns > FREE_RERUNS ? splitOrFail(attempt, putOff) : after(backoff, left);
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
        if (attempt.hasFailure()) {
            watch.failed(attempt);
        }
        Set<String> handled = attempt.givenToHandlers();
        if (!handled.isEmpty()) {
            stops.succeeded();
        }
        if (attempt.messages().get(0).mayShareTransaction()) {
            setup.batchLimit.committed(handled.size(), attempt.timeInHandlers());
        }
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

    /** Another worker or instance is at work on some of the ids, or frozen in that. The other messages stay a batch. */
    private List<ReceivedMessage> goAroundBusyIds(Attempt attempt, Set<Object> putOff) {
        List<ReceivedMessage> messages = attempt.messages();
        if (watch.examineLock(attempt)) {
            messages.forEach(message -> putOff.add(message.sequence()));
            return List.of();
        }
        Split split = Split.of(
                messages,
                messages.size() == 1 ? attempt.ids() : setup.store.inbox().busy(setup.subscriber, attempt.ids()));
        if (split.waiting.isEmpty() && messages.size() > 1) {
            // The other transaction has just ended, or the database is too slow for a claim of this size.
            settleHalves(messages, putOff);
        } else if (split.free.isEmpty() || split.waiting.isEmpty()) {
            messages.forEach(message -> putOff.add(message.sequence()));
        } else {
            settle(split.free, putOff);
            return split.waiting;
        }
        return List.of();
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
        watch.failed(attempt);
        Set<Object> sequences = new HashSet<>();
        List<ReceivedMessage> left = new ArrayList<>();
        boolean allParked = true;
        for (ReceivedMessage message : dropDuplicates(attempt)) {
            if (attempt.givenToHandlers().contains(message.id()) && sequences.add(message.sequence())) {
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
    private List<ReceivedMessage> splitOrFail(Attempt attempt, Set<Object> putOff) {
        outages.succeeded();
        watch.failed(attempt);
        List<ReceivedMessage> messages = attempt.messages();
        if (messages.size() == 1) {
            failures.settle(messages.get(0), attempt.failure());
        } else {
            settleHalves(messages, putOff);
            if (messages.stream().noneMatch(ReceivedMessage::hasFailed) && !stops.stopsHandlers()) {
                setup.meters.failedOnlyAsBatch(messages.get(0).content(), messages.size(), attempt.failure());
            }
        }
        return List.of();
    }

    /** Halving would call the same handlers again and again, and a deadlock would only repeat. */
    private List<ReceivedMessage> settleEachAlone(Attempt attempt, Set<Object> putOff) {
        setup.batchLimit.wasted(attempt.timeInHandlers());
        for (ReceivedMessage message : attempt.messages()) {
            if (outages.isClosing()) {
                putOff.add(message.sequence());
            }
            settle(List.of(message), putOff);
        }
        return List.of();
    }

    private void settleHalves(List<ReceivedMessage> messages, Set<Object> putOff) {
        settle(messages.subList(0, messages.size() / 2), putOff);
        settle(messages.subList(messages.size() / 2, messages.size()), putOff);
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
    private List<ReceivedMessage> live(List<ReceivedMessage> messages, Set<Object> putOff) {
        if (messages.isEmpty() || outages.hasGivenUp()) {
            return List.of();
        }
        List<ReceivedMessage> live = new ArrayList<>(messages);
        return live.removeIf(message -> !message.isLive() || putOff.contains(message.sequence()))
                ? live(live, putOff)
                : messages;
    }
}
