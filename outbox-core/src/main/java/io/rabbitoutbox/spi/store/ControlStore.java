package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.spi.Layout;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What operators have paused, and the instances that each subscription has and has had. */
public interface ControlStore {
    /** The name under which the relay is paused. No subscription can have it. */
    String RELAY = "";

    /** A paused subscription, or the relay. */
    record Paused(
            String name,
            Instant since,
            String who,
            @Nullable String reason) {}

    /**
     * An instance of a subscription, as it has recorded itself.
     *
     * @param seenAt the time of its last heartbeat, or of its close
     * @param now the database's time when this was read
     */
    record Instance(
            String id,
            String subscription,
            String host,
            Layout layout,
            Instant startedAt,
            Instant seenAt,
            boolean running,
            @Nullable Instant breakerOpenSince,
            Instant now) {}

    /** Pauses a name and logs that, unless it is paused already, and says whether it did. */
    boolean pause(String name, Actor actor);

    /** Ends a pause and logs that, and says whether there was one. */
    boolean resume(String name, Actor actor);

    /**
     * Logs an action on a subscription or the relay that no one transaction covers, before it begins.
     *
     * @param detail what follows the name in the log
     * @return what adds to the action's count of messages
     */
    LongConsumer log(ActionKind kind, String name, String detail, Actor actor);

    /** All pauses. This takes one statement. */
    List<Paused> pauses();

    /**
     * Records a running instance, unless its id is recorded already. Of the subscription's stopped instances it
     * keeps only the last of each other layout.
     */
    void register(String id, String subscription, Layout layout, Duration lifetime);

    /** Keeps instances alive for the given time, where zero ends them, and says whether all are still recorded. */
    boolean heartbeat(Collection<String> ids, Duration lifetime);

    /** Records that an instance's circuit breaker has opened or closed. */
    void noteBreaker(String id, boolean open);

    /** The recorded instances of all subscriptions, in the order of their starts. */
    List<Instance> instances();

    /** Deletes the records of instances, unless they are running. */
    void forget(Collection<String> ids);

    /**
     * Makes those holds of a subscription or of the relay due that wait for a time, and returns their number. It leaves
     * out those that are parked or being worked on.
     *
     * @param idOrKey if given, only holds with this ordering key or whose first message has this id
     */
    long makeDue(String name, @Nullable String idOrKey);
}
