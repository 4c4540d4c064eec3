package io.rabbitoutbox.control;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A subscription, as its instances have recorded it. What any running instance uses is in use. If none runs, that is what
 * the last one used. The rest of what instances have declared is left behind, until it is retired.
 */
public interface SubscriptionInfo {
    /** What a subscription does at the moment. */
    enum State {
        /** Some instance takes messages. */
        RUNNING,
        /** An operator has paused it, whether or not an instance runs. */
        PAUSED,
        /** The circuit breaker of each running instance is open. */
        BREAKER_OPEN,
        /** No instance runs. */
        STOPPED
    }

    /** Its name. */
    String name();

    /** What it does at the moment. */
    State state();

    /** Its pause, or null if it is not paused. */
    @Nullable
    Pause pause();

    /** Its running instances, oldest first. */
    List<InstanceInfo> instances();

    /** The work queue of its newest instance. It is null if it was paused before its first start. */
    @Nullable
    String queue();

    /** Whether its newest instance keeps the order of each key. */
    boolean ordered();

    /** Whether its newest instance has a circuit breaker. */
    boolean hasCircuitBreaker();

    /** The ladder of its newest instance, for an exception that has no rule of its own. */
    List<Duration> retryDelays();

    /** The queues in use. */
    List<QueueInfo> queues();

    /** The bindings in use. */
    List<BindingInfo> bindings();

    /** The queues that it has left behind, and that no other subscription uses. */
    List<QueueInfo> leftQueues();

    /** The bindings that it has left behind, and that no other subscription uses. */
    List<BindingInfo> leftBindings();
}
