package io.rabbitoutbox.topology;

import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A durable queue and its bindings. It is immutable. What the broker removes from it, for age, length or too many
 * deliveries, goes to the queue {@code <name>.dead}, and from there to the subscription's parking table.
 * An existing queue keeps its own dead-lettering; without any, the broker drops such a message.
 */
public final class WorkQueue {
    /** The queue's type. */
    public enum Kind {
        /** Replicated, and dead-letters without loss. */
        QUORUM,
        /** On one node, confirms without fsync, and can lose what it dead-letters. */
        CLASSIC,
        /** As someone else declared it. */
        EXISTING
    }

    private final String name;
    private final Kind kind;
    private final List<Binding> bindings;
    private final Bounds bounds;

    /** Zero stands for "not set". */
    private record Bounds(Duration timeToLive, long maxLength, boolean dropsHead, int maxPriority, int deliveryLimit) {
        static final Bounds NONE = new Bounds(Duration.ZERO, 0, false, 0, 0);
    }

    private WorkQueue(String name, Kind kind, List<Binding> bindings, Bounds bounds) {
        Problems problems = new Problems("Queue " + Text.quote(name));
        problems.checkName(name, false);
        problems.check(
                kind != Kind.EXISTING || bounds.equals(Bounds.NONE),
                "it exists already, so its arguments cannot be set");
        problems.check(bounds.maxPriority == 0 || kind != Kind.QUORUM, "priorities need a classic queue");
        problems.check(bounds.deliveryLimit == 0 || kind != Kind.CLASSIC, "a delivery limit needs a quorum queue");
        problems.throwIfAny();
        this.name = name;
        this.kind = kind;
        this.bindings = bindings;
        this.bounds = bounds;
    }

    /** A quorum queue, which is what a subscription uses by default. */
    public static WorkQueue quorum(String name) {
        return new WorkQueue(name, Kind.QUORUM, List.of(), Bounds.NONE);
    }

    /** A classic queue. It can have priorities, but can lose messages when its node crashes. */
    public static WorkQueue classic(String name) {
        return new WorkQueue(name, Kind.CLASSIC, List.of(), Bounds.NONE);
    }

    /** A queue that someone else declares. It needs no dead-letter exchange: retries and parking work without one. */
    public static WorkQueue existing(String name) {
        return new WorkQueue(name, Kind.EXISTING, List.of(), Bounds.NONE);
    }

    /** Adds a binding with a routing key or topic pattern. A fanout exchange ignores the key. */
    public WorkQueue boundTo(Exchange exchange, String key) {
        if (exchange.kind() == Exchange.Kind.HEADERS) {
            throw new IllegalArgumentException("The " + exchange + " routes by headers: use boundToAll or boundToAny");
        }
        return with(new Binding(exchange, exchange.kind() == Exchange.Kind.FANOUT ? "" : key, Map.of()));
    }

    /** Adds a binding to a headers exchange for messages that have all of these headers. */
    public WorkQueue boundToAll(Exchange exchange, Map<String, ?> headers) {
        return matching(exchange, "all", headers);
    }

    /** Adds a binding to a headers exchange for messages that have any of these headers. */
    public WorkQueue boundToAny(Exchange exchange, Map<String, ?> headers) {
        return matching(exchange, "any", headers);
    }

    /** Parks messages that wait longer than this. */
    public WorkQueue withTimeToLive(Duration timeToLive) {
        problems().checkBrokerTime("timeToLive", timeToLive).throwIfAny();
        return with(
                new Bounds(timeToLive, bounds.maxLength, bounds.dropsHead, bounds.maxPriority, bounds.deliveryLimit));
    }

    /** Refuses messages while this many wait. Relays keep them and try again. */
    public WorkQueue withMaxLength(long messages) {
        return limited(messages, false);
    }

    /** Parks the oldest messages while more than this many wait. The broker can lose one as it moves it. */
    public WorkQueue withMaxLengthDroppingHead(long messages) {
        return limited(messages, true);
    }

    /** Gives a classic queue priorities from 0 up to this one, at most 255. */
    public WorkQueue withMaxPriority(int priority) {
        problems().checkRange("maxPriority", priority, 1, 255).throwIfAny();
        return with(new Bounds(bounds.timeToLive, bounds.maxLength, bounds.dropsHead, priority, bounds.deliveryLimit));
    }

    /** Parks a message after this many redeliveries, as after lost connections; 100 by default. Retries do not count. */
    public WorkQueue withDeliveryLimit(int redeliveries) {
        problems()
                .checkRange("deliveryLimit", redeliveries, 1, Integer.MAX_VALUE)
                .throwIfAny();
        return with(
                new Bounds(bounds.timeToLive, bounds.maxLength, bounds.dropsHead, bounds.maxPriority, redeliveries));
    }

    /** The queue's name. */
    public String name() {
        return name;
    }

    /** The queue's type. */
    public Kind kind() {
        return kind;
    }

    /** Its bindings. */
    public List<Binding> bindings() {
        return bindings;
    }

    /** How long messages may wait, or zero for no limit. */
    public Duration timeToLive() {
        return bounds.timeToLive;
    }

    /** How many messages may wait, or 0 for no limit. */
    public long maxLength() {
        return bounds.maxLength;
    }

    /** Whether a full queue drops its oldest message, rather than refusing the newest. */
    public boolean dropsHead() {
        return bounds.dropsHead;
    }

    /** The highest priority, or 0 for a queue without priorities. */
    public int maxPriority() {
        return bounds.maxPriority;
    }

    /** The delivery limit, or 0 for the default. */
    public int deliveryLimit() {
        return bounds.deliveryLimit;
    }

    @Override
    public String toString() {
        return "queue " + Text.quote(name);
    }

    private WorkQueue matching(Exchange exchange, String match, Map<String, ?> headers) {
        if (exchange.kind() != Exchange.Kind.HEADERS && exchange.kind() != Exchange.Kind.EXISTING) {
            throw new IllegalArgumentException("The " + exchange + " does not route by headers: use boundTo");
        }
        Map<String, Object> arguments = new HashMap<>(headers);
        // Unless it is told otherwise, the broker leaves such names out of the match, and "all" then takes everything.
        boolean withX =
                headers.keySet().stream().anyMatch(header -> header.startsWith("x-") && !header.equals("x-match"));
        arguments.put("x-match", withX ? match + "-with-x" : match);
        return with(new Binding(exchange, "", arguments));
    }

    private WorkQueue limited(long messages, boolean dropsHead) {
        problems().checkRange("maxLength", messages, 1, Long.MAX_VALUE).throwIfAny();
        return with(new Bounds(bounds.timeToLive, messages, dropsHead, bounds.maxPriority, bounds.deliveryLimit));
    }

    private WorkQueue with(Binding binding) {
        List<Binding> all =
                Stream.concat(bindings.stream(), Stream.of(binding)).distinct().toList();
        return new WorkQueue(name, kind, all, bounds);
    }

    private WorkQueue with(Bounds changed) {
        return new WorkQueue(name, kind, bindings, changed);
    }

    private Problems problems() {
        return new Problems("Queue " + Text.quote(name));
    }
}
