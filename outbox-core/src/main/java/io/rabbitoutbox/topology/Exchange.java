package io.rabbitoutbox.topology;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A durable exchange, and what becomes of messages that it cannot route. It is immutable. Every service that declares
 * an exchange must describe it alike, so share the constant.
 */
public final class Exchange {
    /** How an exchange routes. */
    public enum Kind {
        /** To bindings with an equal key. */
        DIRECT,
        /** To bindings whose pattern matches the key. */
        TOPIC,
        /** To all bindings. */
        FANOUT,
        /** To bindings that match the headers. */
        HEADERS,
        /** As someone else declared it. */
        EXISTING
    }

    private final String name;
    private final Kind kind;
    private final Unroutable unroutable;
    private final List<Duration> delays;
    private final boolean relaxedOrder;
    private final boolean shared;

    private Exchange(
            String name,
            Kind kind,
            Unroutable unroutable,
            List<Duration> delays,
            boolean relaxedOrder,
            boolean shared) {
        Problems problems = new Problems("Exchange " + Text.quote(name));
        problems.checkName(name, kind == Kind.EXISTING);
        delays.forEach(delay -> problems.checkBrokerTime("a delay", delay));
        problems.check(
                (kind != Kind.EXISTING && !shared) || unroutable != Unroutable.CAPTURE,
                "it cannot capture, because an alternate exchange is set when an exchange is created");
        problems.check(
                delays.isEmpty() || unroutable == Unroutable.CAPTURE,
                "it declares delays, so it must capture: unroutable messages would jam its rungs");
        problems.throwIfAny();
        this.name = name;
        this.kind = kind;
        this.unroutable = unroutable;
        this.delays = delays;
        this.relaxedOrder = relaxedOrder;
        this.shared = shared;
    }

    /** A direct exchange that captures the unroutable. */
    public static Exchange direct(String name) {
        return new Exchange(name, Kind.DIRECT, Unroutable.CAPTURE, List.of(), false, false);
    }

    /** A topic exchange that captures the unroutable. */
    public static Exchange topic(String name) {
        return new Exchange(name, Kind.TOPIC, Unroutable.CAPTURE, List.of(), false, false);
    }

    /** A fanout exchange that captures the unroutable. */
    public static Exchange fanout(String name) {
        return new Exchange(name, Kind.FANOUT, Unroutable.CAPTURE, List.of(), false, false);
    }

    /** A headers exchange that captures the unroutable. */
    public static Exchange headers(String name) {
        return new Exchange(name, Kind.HEADERS, Unroutable.CAPTURE, List.of(), false, false);
    }

    /** An exchange that someone else declares. It is only verified, and the unroutable is retried. */
    public static Exchange existing(String name) {
        return new Exchange(name, Kind.EXISTING, Unroutable.RETRY, List.of(), false, false);
    }

    /**
     * For an exchange that other programs declare too, whichever comes first. It is declared as they do by default:
     * durable, with no arguments. So it cannot capture, and the unroutable is retried unless you discard it. If it exists
     * with an alternate exchange, it is taken as it is.
     */
    public Exchange shared() {
        return new Exchange(
                name,
                kind,
                unroutable == Unroutable.CAPTURE ? Unroutable.RETRY : unroutable,
                delays,
                relaxedOrder,
                true);
    }

    /** Chooses what becomes of a message that matches no binding. */
    public Exchange withUnroutable(Unroutable unroutable) {
        return new Exchange(name, kind, requireNonNull(unroutable, "unroutable"), delays, relaxedOrder, shared);
    }

    /**
     * Declares a rung in the broker for each delay. A message with exactly such a delay waits there, and so is
     * delivered even while its service and database are down. It cannot be cancelled, unless its sender asks for that
     * with {@code withCancellableDelay}, which keeps it in the outbox.
     */
    public Exchange withDelays(Duration... delays) {
        return new Exchange(
                name, kind, unroutable, Stream.of(delays).distinct().sorted().toList(), relaxedOrder, shared);
    }

    /**
     * Lets a relay that declares this exchange have many unconfirmed messages of one ordering key, so that a single key
     * is as fast as many. They are still sent in order. But when the broker refuses one or the connection is lost, later
     * ones may already have arrived, and the meter {@code outbox.overtaken} counts that. The relay then goes back to the
     * refused message, and sends one at a time until the key flows again.
     */
    public Exchange withRelaxedOrder() {
        return new Exchange(name, kind, unroutable, delays, true, shared);
    }

    /** The exchange's name. */
    public String name() {
        return name;
    }

    /** How it routes. */
    public Kind kind() {
        return kind;
    }

    /** What becomes of a message that matches no binding. */
    public Unroutable unroutable() {
        return unroutable;
    }

    /** The delays that wait in the broker. */
    public List<Duration> delays() {
        return delays;
    }

    /** Whether other programs declare it too. */
    public boolean isShared() {
        return shared;
    }

    /** Whether a relay may have many unconfirmed messages of one key. */
    public boolean hasRelaxedOrder() {
        return relaxedOrder;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Exchange that
                && name.equals(that.name)
                && kind == that.kind
                && unroutable == that.unroutable
                && delays.equals(that.delays)
                && relaxedOrder == that.relaxedOrder
                && shared == that.shared;
    }

    @Override
    public int hashCode() {
        return Objects.hash(name, kind, unroutable, delays, relaxedOrder, shared);
    }

    @Override
    public String toString() {
        return "exchange " + Text.quote(name);
    }
}
