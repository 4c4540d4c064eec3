package io.rabbitoutbox.control;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.consume.QueueMover;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.store.ControlStore;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Pauses and resumes, runs waiting retries now, lists the subscriptions and retires what they have left behind. It is
 * thread-safe, and works through the database, so it need not be in the process that it acts on.
 *
 * <p>A method throws IllegalArgumentException for a subscription of which no instance has recorded itself.
 */
public final class Control {
    private final StorePorts store;
    private final @Nullable Broker broker;
    private final Actor actor;
    private final @Nullable String formerQueue;

    private Control(StorePorts store, @Nullable Broker broker, Actor actor, @Nullable String formerQueue) {
        this.store = store;
        this.broker = broker;
        this.actor = actor;
        this.formerQueue = formerQueue;
    }

    /** One that has no broker. It cannot retire, and retries only what waits in the database. */
    public static Control of(Store store) {
        return new Control(store.port(StorePorts.class), null, Actor.systemUser(), null);
    }

    /** One that also works on the subscriptions' queues. */
    public static Control of(Store store, Broker broker) {
        return new Control(store.port(StorePorts.class), requireNonNull(broker, "broker"), Actor.systemUser(), null);
    }

    /** The same, with who acts and why, for the log of actions. */
    public Control by(Actor actor) {
        return new Control(store, broker, requireNonNull(actor, "actor"), formerQueue);
    }

    /**
     * The same, for retiring a queue that a subscription left before it kept records, as under version 0.1.0. That is taken
     * to have the subscription's present ladder and bindings. Its age is unknown, so its messages are parked.
     */
    public Control withFormerQueue(String queue) {
        new Problems("Queue " + Text.quote(queue)).checkName(queue, false).throwIfAny();
        return new Control(store, broker, actor, queue);
    }

    /** The subscriptions that have recorded themselves or are paused, by name. */
    public List<SubscriptionInfo> subscriptions() {
        Map<String, Pause> pauses = pauses();
        pauses.remove(ControlStore.RELAY);
        Records records = records();
        return Stream.concat(records.names(), pauses.keySet().stream())
                .distinct()
                .sorted()
                .map(name -> records.describe(name, pauses.get(name)))
                .toList();
    }

    /** The relay's pause, if it is paused. */
    public Optional<Pause> relayPause() {
        return Optional.ofNullable(pauses().get(ControlStore.RELAY));
    }

    /**
     * Stops a subscription in all instances within a second, also in those that start later. Running handlers finish. Order
     * is kept, and no attempt is spent.
     *
     * @return false if it was paused already
     */
    public boolean pause(String subscription) {
        if (!pauses().containsKey(checked(subscription))) {
            recordsWith(subscription);
        }
        return forcePause(subscription);
    }

    /** Like {@link #pause}, also for a subscription that has not started yet. */
    public boolean forcePause(String subscription) {
        return setPaused(checked(subscription), true);
    }

    /**
     * Lets a paused subscription go on.
     *
     * @return false if it was not paused
     */
    public boolean resume(String subscription) {
        boolean resumed = setPaused(checked(subscription), false);
        if (!resumed) {
            recordsWith(subscription);
        }
        return resumed;
    }

    /**
     * Stops all relays of the outbox within two seconds, also those that start later. Enqueueing goes on.
     *
     * @return false if they were paused already
     */
    public boolean pauseRelay() {
        return setPaused(ControlStore.RELAY, true);
    }

    /**
     * Lets the relays go on.
     *
     * @return false if they were not paused
     */
    public boolean resumeRelay() {
        return setPaused(ControlStore.RELAY, false);
    }

    /**
     * Ends the wait of all of a subscription's retries, and returns their number: those in the database and, if this has a
     * broker, those in the retry queues. Each is then its message's next attempt, so one that fails climbs the ladder.
     */
    public long retryNow(String subscription) {
        Records records = recordsWith(subscription);
        LongConsumer log = store.control().log(ActionKind.RETRY_NOW, subscription, "", actor);
        long retries = store.control().makeDue(subscription, null);
        if (broker != null) {
            QueueMover mover = new QueueMover(broker);
            // The longest delay comes first, or a message that fails again could be found once more in its next rung.
            List<Source> rungs = Stream.concat(
                            records.queues(subscription).stream(), records.leftQueues(subscription).stream())
                    .filter(queue -> queue.kind() == Source.Kind.RETRY && records.isInUse(queue.owner()))
                    .sorted(Comparator.comparing(Source::delay).reversed())
                    .toList();
            for (Source rung : rungs) {
                retries += mover.move(rung, new Source(Source.Kind.DUE, rung.owner()));
            }
        }
        log.accept(retries);
        return retries;
    }

    /**
     * Ends the wait of the retry with this message id or ordering key, if it waits in the database, and returns how many it
     * found. One message cannot be picked from a retry queue.
     */
    public long retryNow(String subscription, String idOrKey) {
        recordsWith(subscription);
        return makeDue(subscription, requireNonNull(idOrKey, "idOrKey"));
    }

    /** Ends the wait of all that the relay is to send again, and returns their number, in which a key counts once. */
    public long retryRelayNow() {
        return makeDue(ControlStore.RELAY, null);
    }

    /** Like {@link #retryRelayNow()}, for one message id or ordering key. */
    public long retryRelayNow(String idOrKey) {
        return makeDue(ControlStore.RELAY, requireNonNull(idOrKey, "idOrKey"));
    }

    /**
     * Removes the bindings and queues that a subscription has left behind, after moving their messages to its present
     * queues. It parks them instead if they were dead, or if the inbox may have forgotten their duplicates. This takes a few
     * seconds, and can be run again after a failure.
     *
     * @throws OutboxException if such a queue has a consumer, keeps filling or comes into use again. It is then kept.
     * @throws IllegalStateException if this has no broker
     */
    public Retired retire(String subscription) {
        return retire(subscription, recordsWith(subscription), () -> {});
    }

    /**
     * Like {@link #retire}, for a subscription that is gone for good. All of its queues and bindings go, and its record
     * and its pause. The queues' messages are parked, and what it has in the database stays.
     *
     * @throws OutboxException also if an instance runs
     */
    public Retired retireEntirely(String subscription) {
        Records records = recordsOfStopped(subscription, "retired").without(subscription);
        return retire(subscription, records, () -> setPaused(subscription, false));
    }

    /** What {@link #retire} or {@link #retireEntirely} would remove now. It needs no broker, and counts no messages. */
    public Retired previewRetire(String subscription, boolean entirely) {
        Records records = recordsWith(subscription);
        return (entirely ? records.without(subscription) : records).retired(subscription, 0, 0);
    }

    /**
     * For going back to a plain listener: moves a stopped subscription's retries and its held and parked messages into its
     * work queue, and returns their number. They arrive through the default exchange. Those whose id has been handled are
     * dropped. This deletes no queue, and can be run again after a failure.
     *
     * @throws OutboxException if an instance runs, or the queue refuses a message
     * @throws IllegalStateException if this has no broker
     */
    public long handBack(String subscription) {
        return new HandBack(subscription, recordsOfStopped(subscription, "handed back"), store, broker()).run(actor);
    }

    /** The records go last, since a run after a failure needs them. */
    private Retired retire(String subscription, Records records, Runnable afterQueues) {
        Retired retired = new Retirement(subscription, records, store, broker()).run(actor);
        afterQueues.run();
        store.control()
                .forget(records.past(subscription).stream()
                        .map(ControlStore.Instance::id)
                        .toList());
        return retired;
    }

    private Broker broker() {
        if (broker == null) {
            throw new IllegalStateException("This needs the broker; use Control.of(store, broker)");
        }
        return broker;
    }

    private Records recordsOfStopped(String subscription, String done) {
        Records records = recordsWith(subscription);
        if (records.present(subscription).stream().anyMatch(ControlStore.Instance::running)) {
            throw new OutboxException(
                    "Subscription " + Text.quote(subscription) + " is running, so nothing was " + done);
        }
        return records;
    }

    private long makeDue(String name, @Nullable String idOrKey) {
        LongConsumer log = store.control()
                .log(ActionKind.RETRY_NOW, name, idOrKey == null ? "" : ", id or key " + Text.quote(idOrKey), actor);
        long retries = store.control().makeDue(name, idOrKey);
        log.accept(retries);
        return retries;
    }

    private boolean setPaused(String name, boolean paused) {
        return paused ? store.control().pause(name, actor) : store.control().resume(name, actor);
    }

    private Map<String, Pause> pauses() {
        Map<String, Pause> byName = new HashMap<>();
        store.control()
                .pauses()
                .forEach(pause ->
                        byName.put(pause.name(), new Records.Paused(pause.since(), pause.who(), pause.reason())));
        return byName;
    }

    private Records records() {
        return Records.of(store.control().instances());
    }

    /** A misspelt name must not pass for a pause that has worked. */
    private Records recordsWith(String subscription) {
        Records records = records();
        if (records.present(checked(subscription)).isEmpty()) {
            throw new IllegalArgumentException(
                    "No subscription " + Text.quote(subscription) + " has recorded itself. Known: "
                            + records.names().sorted().map(Text::quote).toList());
        }
        return formerQueue == null ? records : records.withFormerQueue(subscription, formerQueue);
    }

    private static String checked(String subscription) {
        new Problems("Subscription " + Text.quote(subscription))
                .checkName(subscription, false)
                .throwIfAny();
        return subscription;
    }
}
