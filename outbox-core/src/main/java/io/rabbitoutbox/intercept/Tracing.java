package io.rabbitoutbox.intercept;

import static java.util.Objects.requireNonNull;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.ObservationView;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.Message;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Carries the trace context in a message's headers, where it survives publishing, retries, parking and replay with no
 * further help. A transaction joins the trace of its first message.
 */
record Tracing(ObservationRegistry registry, String outbox) implements Interceptor {
    @Override
    public void aroundEnqueue(Enqueueing enqueueing) throws SQLException {
        // A tracer fills these in when the observation starts.
        Map<String, String> trace = new LinkedHashMap<>();
        SenderContext<Map<String, String>> context = new SenderContext<>(
                (headers, name, value) -> requireNonNull(headers).put(name, value));
        context.setCarrier(trace);
        Observation.CheckedRunnable<SQLException> insert =
                () -> enqueueing.proceed(message -> withHeaders(message, trace));
        observation("outbox.enqueue", context).observeChecked(insert);
    }

    @Override
    public void aroundTransaction(Handling handling) throws Exception {
        ReceiverContext<Message> context = new ReceiverContext<>(
                (carrier, name) -> carrier.headers().get(name) instanceof String value ? value : null);
        context.setCarrier(handling.messages().get(0));
        Observation.CheckedRunnable<Exception> work = handling::proceed;
        observation("outbox.handle", context)
                .lowCardinalityKeyValue("subscription", handling.subscription())
                .observeChecked(work);
    }

    /** A call for a later message of the transaction joins that message's own trace. */
    @Override
    public void aroundHandler(Handling handling) throws Exception {
        if (isObserved(handling.messages().get(0))) {
            handling.proceed();
        } else {
            aroundTransaction(handling);
        }
    }

    private boolean isObserved(Message message) {
        ObservationView open = registry.getCurrentObservation();
        for (; open != null; open = open.getContextView().getParentObservation()) {
            if (open.getContextView() instanceof ReceiverContext<?> context && message.equals(context.getCarrier())) {
                return true;
            }
        }
        return false;
    }

    private Observation observation(String name, Observation.Context context) {
        return Observation.createNotStarted(name, () -> context, registry).lowCardinalityKeyValue("outbox", outbox);
    }

    private static Message withHeaders(Message message, Map<String, String> headers) {
        Message changed = message;
        for (Map.Entry<String, String> header : headers.entrySet()) {
            changed = changed.withHeader(header.getKey(), header.getValue());
        }
        return changed;
    }
}
