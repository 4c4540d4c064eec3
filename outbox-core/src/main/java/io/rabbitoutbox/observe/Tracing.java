package io.rabbitoutbox.observe;

import static java.util.Objects.requireNonNull;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.rabbitoutbox.Message;
import java.util.Map;

/**
 * Carries the trace context in a message's headers, where it survives publishing, retries, parking and replay with no
 * further help. With a no-op registry it does nothing.
 */
public final class Tracing {
    private final ObservationRegistry registry;
    private final String outbox;

    public Tracing(ObservationRegistry registry, String outbox) {
        this.registry = registry;
        this.outbox = outbox;
    }

    /** The observation of an enqueue. At its start, a tracer puts the headers to send into the carrier. */
    public Observation enqueue(Map<String, String> carrier) {
        if (registry.isNoop()) {
            return Observation.NOOP;
        }
        SenderContext<Map<String, String>> context = new SenderContext<>(
                (headers, name, value) -> requireNonNull(headers).put(name, value));
        context.setCarrier(carrier);
        return Observation.createNotStarted("outbox.enqueue", () -> context, registry)
                .lowCardinalityKeyValue("outbox", outbox);
    }

    /** The observation of a handler, in the trace of the message's producer. */
    public Observation handle(String subscription, Message message) {
        if (registry.isNoop()) {
            return Observation.NOOP;
        }
        ReceiverContext<Message> context = new ReceiverContext<>(
                (carrier, name) -> carrier.headers().get(name) instanceof String value ? value : null);
        context.setCarrier(message);
        return Observation.createNotStarted("outbox.handle", () -> context, registry)
                .lowCardinalityKeyValue("outbox", outbox)
                .lowCardinalityKeyValue("subscription", subscription);
    }
}
