package io.rabbitoutbox.testkit;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Exchange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Runs a service's real relays, subscriptions, codecs, inbox and retry ladders on the test's thread, against the test's
 * database. Build them with {@link #broker()} and start them as usual. Nothing then happens until the test calls {@link
 * #flush}, {@link #advance} or {@link #deliver}.
 *
 * <p>A call that moves messages throws {@link AssertionError} if a handler has failed, and any call that reads the tables
 * throws {@link IllegalStateException} inside a Spring transaction, since the kit sees only what has been committed.
 *
 * <p>It is not thread-safe, starts no threads and needs no closing.
 */
public final class OutboxTestKit {
    private static final int MAX_ROUNDS = 200;

    private final List<Message> history = new ArrayList<>();
    private final Timeline timeline = new Timeline();
    private final Services services = new Services(timeline, history::add);
    private final Accidents accidents = new Accidents();
    private final ManualScheduler scheduler = new ManualScheduler(services::add, services::lookAround, accidents);
    private final Routing routing = new Routing();
    private final MemoryBroker broker = new MemoryBroker(routing, timeline, scheduler);

    private OutboxTestKit() {}

    /** A kit with an empty broker. */
    public static OutboxTestKit create() {
        return new OutboxTestKit();
    }

    /** The broker to give relays and subscriptions in place of {@code Rabbit}. Several services may share it. */
    public Broker broker() {
        return broker;
    }

    /** Includes a store that has no started relay or subscription, and returns this. */
    public OutboxTestKit watch(Store store) {
        services.watch(store.port(StorePorts.class));
        return this;
    }

    /**
     * Stands in for the services that listen to an exchange but are not in the test, and returns this. Without it, a
     * message that no subscription in the test takes is unroutable.
     */
    public OutboxTestKit acceptAll(Exchange exchange) {
        routing.acceptAll(exchange);
        return this;
    }

    /**
     * Lets attempts fail with this kind of exception, or with one that it has caused, and returns this. Their messages
     * then climb the ladder as in production. A message that has no handler or cannot be decoded fails with an {@link
     * OutboxException}.
     */
    public OutboxTestKit allowFailures(Class<? extends Throwable> type) {
        accidents.allowFailures(requireNonNull(type, "type"));
        return this;
    }

    /** Lets the test call the kit inside a Spring transaction, whose own messages it will not see, and returns this. */
    public OutboxTestKit allowOpenTransaction() {
        accidents.allowTransaction();
        return this;
    }

    /**
     * Deletes all messages and inbox rows from its stores' tables and its broker, and takes back what was allowed. Relays,
     * subscriptions and {@link #acceptAll} stay, and so do your own tables.
     */
    public void reset() {
        routing.queues().forEach(MemoryQueue::clear);
        timeline.clear();
        services.clear();
        history.clear();
        accidents.reset();
    }

    /**
     * Publishes and handles all that is due, and all that this leads to, without moving time.
     *
     * @throws IllegalStateException if handlers keep sending each other messages
     * @throws OutboxException with what holds up a relay or a subscription
     */
    public void flush() {
        accidents.requireNoTransaction();
        int rounds = 0;
        while (rounds < MAX_ROUNDS) {
            long published = broker.published();
            broker.answerDuring(() -> scheduler.runTasks(true));
            boolean handled = handle(routing.queues());
            if (broker.published() > published) {
                rounds++;
            } else if (!handled) {
                accidents.throwFailure();
                return;
            }
        }
        throw new IllegalStateException(
                "Messages still flow after " + MAX_ROUNDS + " rounds. Does a handler enqueue what it handles?");
    }

    /**
     * Flushes, and then moves time on, stopping to flush whenever a delay or a retry comes due. The clocks that your
     * own code reads do not move.
     */
    public void advance(Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException("Time cannot go back, but advance was given " + time);
        }
        Duration end = timeline.now().plus(time);
        flush();
        while (timeline.now().compareTo(end) < 0) {
            timeline.moveTo(
                    services.nextDue().filter(due -> due.compareTo(end) < 0).orElse(end));
            flush();
        }
    }

    /**
     * Puts a message in one subscription's queue, with no delay, and runs that subscription alone.
     *
     * @return the message's id, which is generated if it has none
     * @throws IllegalArgumentException if no such subscription runs
     */
    public String deliver(String subscription, Message message) {
        accidents.requireNoTransaction();
        String id = message.id() == null ? MessageIds.next() : message.id();
        String queue = services.queueOf(subscription);
        MemoryQueue work = routing.queue(new Source(Source.Kind.WORK, queue));
        work.add(message.withId(id), 0);
        services.look();
        handle(List.of(work, routing.queue(new Source(Source.Kind.DUE, queue))));
        services.look();
        accidents.throwFailure();
        return id;
    }

    /** Delivers a message, and then again with the same id, as a broker may. */
    public String deliverTwice(String subscription, Message message) {
        return deliver(subscription, message.withId(deliver(subscription, message)));
    }

    /** All that has been enqueued, whether it has been published or not, with its id and its delay or delivery time. */
    public List<Message> enqueued() {
        accidents.requireNoTransaction();
        services.requireStore();
        services.look();
        return List.copyOf(history);
    }

    /** The decoded payloads of the enqueued messages of a type. */
    public <T> List<T> enqueued(MessageType<T> type) {
        return new Search<>(type, enqueued()).payloads();
    }

    /**
     * Asserts that exactly one message of the type has an equal payload, and returns it. The expected payload goes
     * through the codec too, so its class needs no {@code equals} if it always encodes alike.
     *
     * @throws AssertionError with the nearest misses
     */
    public <T> Message assertEnqueued(MessageType<T> type, T payload) {
        return new Search<>(type, enqueued()).one(payload);
    }

    /**
     * Asserts that exactly one message of the type has a payload that passes the test, and returns it.
     *
     * @throws AssertionError with the nearest misses
     */
    public <T> Message assertEnqueuedMatching(MessageType<T> type, Predicate<? super T> test) {
        return new Search<>(type, enqueued()).oneMatching(test);
    }

    /**
     * Asserts that no message of the type has been enqueued.
     *
     * @throws AssertionError with those that were
     */
    public void assertNotEnqueued(MessageType<?> type) {
        new Search<>(type, enqueued()).none();
    }

    /** Makes {@link #enqueued} and the assertions start afresh. The messages themselves are still delivered. */
    public void forgetEnqueued() {
        services.look();
        history.clear();
    }

    /** What is parked in all stores. To replay or discard it, use {@link Parking} and then {@link #flush}. */
    public List<ParkedMessage> parked() {
        accidents.requireNoTransaction();
        services.requireStore();
        return services.parked();
    }

    /**
     * Asserts that nothing is parked. A message that is still on its ladder is not.
     *
     * @throws AssertionError with each parked message and its error
     */
    public void assertNothingParked() {
        List<ParkedMessage> parked = parked();
        if (!parked.isEmpty()) {
            throw new AssertionError(parked.stream()
                    .map(message -> "\n  %s parked by %s as %s: %s"
                            .formatted(
                                    Search.destination(message.exchange(), message.routingKey()),
                                    message.subscription() == null ? "the relay" : Text.quote(message.subscription()),
                                    message.cause(),
                                    message.error()))
                    .collect(Collectors.joining("", "Expected nothing to be parked, but found:", "")));
        }
    }

    /** Passes the queues' messages to their consumers, and says whether a subscription had work. */
    private boolean handle(List<MemoryQueue> queues) {
        // A look after each message sees one that is enqueued and then cancelled by the next.
        queues.forEach(queue -> queue.deliver(services::lookAtWritten));
        scheduler.runTasks(false);
        boolean handled = scheduler.runWorkers();
        scheduler.runTasks(false);
        services.requireHealthy();
        return handled;
    }
}
