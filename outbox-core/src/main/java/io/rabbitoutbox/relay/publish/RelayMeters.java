package io.rabbitoutbox.relay.publish;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Timer;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a relay reports about its publishes. */
public final class RelayMeters {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.relay.Relay");
    private static final Duration LOG_PAUSE = Duration.ofSeconds(10);

    private final Meters meters;
    private final Map<Outcome.Kind, Counter> outcomes = new EnumMap<>(Outcome.Kind.class);
    private final Counter unknown;
    private final Counter discarded;
    private final Counter overtaken;
    private final Timer confirmTime;
    private Deadline quietUntil = Deadline.after(Duration.ZERO);

    public RelayMeters(StorePorts store) {
        meters = new Meters(store);
        for (Outcome.Kind kind : Outcome.Kind.values()) {
            outcomes.put(kind, meters.counter(kind.name().toLowerCase(Locale.ROOT)));
        }
        unknown = meters.counter("unknown");
        discarded = meters.counter("unroutable.discarded");
        overtaken = meters.counter("overtaken");
        confirmTime = meters.timer("confirm.time");
    }

    public void count(Outcome outcome) {
        requireNonNull(outcomes.get(outcome.kind())).increment();
        if (outcome.resends() > 0) {
            unknown.increment(outcome.resends());
        }
        if (outcome.kind() == Outcome.Kind.CONFIRMED) {
            confirmTime.record(outcome.nanos(), TimeUnit.NANOSECONDS);
        }
    }

    public void discarded() {
        discarded.increment();
    }

    public void overtaken() {
        overtaken.increment();
    }

    public void parked(ParkCause cause) {
        meters.parked("", cause).increment();
    }

    /** Logs a sample, so that a mistyped name shows long before its messages are parked. */
    public void firstFailure(Message message, Outcome failure, Duration delay) {
        if (quietUntil.hasPassed()) {
            quietUntil = Deadline.after(LOG_PAUSE);
            LOG.warn(
                    "The broker did not take {}: {}. It stays in the outbox and is sent again in {}.",
                    message,
                    Text.line(failure.detail()),
                    Text.of(delay));
        }
    }
}
