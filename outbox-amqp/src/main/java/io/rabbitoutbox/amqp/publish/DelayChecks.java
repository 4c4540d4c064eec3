package io.rabbitoutbox.amqp.publish;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.connection.Requests;
import io.rabbitoutbox.amqp.declare.Names;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Asks the broker what it would do with a message that is to wait there, before that is published. The questions have
 * their own loop and connection, so that they hold up no other message.
 */
final class DelayChecks {
    private static final Duration SOON = Duration.ofSeconds(3);
    private static final Duration LATER = Duration.ofMinutes(1);

    /** This is longer than a relay pauses between its tries, so an older finding no longer holds back any message. */
    private static final Duration STALE = Duration.ofSeconds(10);

    /**
     * What holds for an exchange's delayed messages, until it is asked again.
     *
     * @param refusal the outcome of messages that must not be sent
     * @param returnsWhatItTakes whether a return is no failure
     */
    private record Finding(@Nullable Outcome refusal, boolean returnsWhatItTakes, Deadline until) {
        static Finding send(boolean returnsWhatItTakes) {
            return new Finding(null, returnsWhatItTakes, Deadline.after(LATER));
        }

        static Finding refuse(Outcome.Kind kind, String reason) {
            return new Finding(new Outcome(kind, reason, 0, 0), false, Deadline.after(SOON));
        }
    }

    private record Misrouting(OutboxException cause, Deadline staleAt) {}

    private final Connector connector;
    private final boolean verifyOnly;
    private final RungProbe probe = new RungProbe();
    private final Map<String, Finding> rungs = new ConcurrentHashMap<>();
    private final Map<String, Finding> pluginExchanges = new ConcurrentHashMap<>();
    private final Queue<Runnable> waiting = new ConcurrentLinkedQueue<>();
    private final Loop loop = new Loop("outbox-rabbit-checks", this::checkNext);
    private volatile @Nullable Misrouting misrouting;

    DelayChecks(Connector connector, boolean verifyOnly) {
        this.connector = connector;
        this.verifyOnly = verifyOnly;
    }

    /** Either ends the message through its callback, or gives {@code send} the callback to publish it with. */
    void pass(Outgoing outgoing, Consumer<Outcome> callback, Consumer<Consumer<Outcome>> send) {
        String exchange = outgoing.message().exchange();
        if (outgoing.rung() != null && !verifyOnly) {
            enqueue(() -> act(find(rungs, exchange, this::checkRungs), callback, send));
        } else if (outgoing.rung() == null && DelayedMessagePlugin.mayDelay(outgoing.message())) {
            enqueue(() -> act(find(pluginExchanges, exchange, this::checkPlugin), callback, send));
        } else {
            send.accept(callback);
        }
    }

    /** The policy for which delayed messages are being held back. */
    Optional<Throwable> failure() {
        return Optional.ofNullable(misrouting)
                .filter(found -> !found.staleAt.hasPassed())
                .map(Misrouting::cause);
    }

    Loop loop() {
        return loop;
    }

    private void enqueue(Runnable check) {
        waiting.add(check);
        loop.wake();
    }

    private long checkNext() {
        Runnable check = waiting.poll();
        if (check == null) {
            return Loop.UNTIL_WOKEN;
        }
        check.run();
        return 0;
    }

    private static Finding find(Map<String, Finding> findings, String exchange, Function<String, Finding> check) {
        Finding known = findings.get(exchange);
        if (known != null && !known.until.hasPassed()) {
            return known;
        }
        findings.values().removeIf(old -> old.until.hasPassed());
        Finding found = check.apply(exchange);
        findings.put(exchange, found);
        return found;
    }

    private static void act(Finding finding, Consumer<Outcome> callback, Consumer<Consumer<Outcome>> send) {
        if (finding.refusal != null) {
            callback.accept(finding.refusal);
        } else {
            send.accept(outcome -> callback.accept(
                    finding.returnsWhatItTakes && outcome.kind() == Outcome.Kind.RETURNED
                            ? new Outcome(Outcome.Kind.CONFIRMED, "", outcome.resends(), outcome.nanos())
                            : outcome));
        }
    }

    /** A probe that fails holds nothing back, since the login or a limit may never allow it. */
    private Finding checkRungs(String exchange) {
        return ask(
                (connection, channel) -> {
                    Optional<String> key = probe.imposedRoutingKey(channel, exchange);
                    if (key.isEmpty()) {
                        return Finding.send(false);
                    }
                    String reason = "A policy gives the delay queues of exchange " + Text.quote(exchange)
                            + " the dead-letter-routing-key " + Text.quote(key.get())
                            + ", which would misroute their messages."
                            + " They wait in the outbox until the policy no longer matches "
                            + Text.quote(Names.delays(exchange) + "*") + ".";
                    misrouting = new Misrouting(new OutboxException(reason), Deadline.after(STALE));
                    return Finding.refuse(Outcome.Kind.NACKED, reason);
                },
                failure -> Finding.send(false));
    }

    private Finding checkPlugin(String exchange) {
        return ask(
                (connection, channel) -> switch (DelayedMessagePlugin.owns(channel, exchange)) {
                    case YES -> Finding.send(true);
                    case NO -> Finding.send(false);
                    case CANNOT_TELL ->
                        Finding.refuse(
                                Outcome.Kind.REJECTED,
                                "it has an x-delay header, and an exchange of the broker's delayed-message plugin returns such a message"
                                        + " although it takes it. Use withDelay, or grant configure on exchange "
                                        + Text.quote(exchange)
                                        + " so that its type can be checked");
                },
                failure -> Finding.refuse(
                        BrokerErrors.isRefusal(failure) ? Outcome.Kind.REJECTED : Outcome.Kind.NACKED,
                        "the type of its exchange cannot be checked: " + BrokerErrors.describe(failure)));
    }

    private Finding ask(Requests<Finding> question, Function<Exception, Finding> otherwise) {
        try {
            return connector.onOwnConnection(question);
        } catch (IOException | RuntimeException e) {
            return otherwise.apply(e);
        }
    }
}
