package io.rabbitoutbox.lookup;

import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.parking.ParkCause;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@link Lookup} needs from a store. Applications do not use it. */
public interface LookupPort {
    /** One look-up in one store. Each call has a bounded cost, and returns only what earlier calls have not. */
    interface Search {
        /** The events of messages with this ordering key or correlation id. */
        List<Event> byKeyOrCorrelation(String word);

        /** The events of messages that have one of these ids, or were caused by one. */
        List<Event> byIds(List<String> ids);

        /** What the calls so far may have missed. */
        List<Trace.Gap> gaps();
    }

    /** A store's {@link TracedMessage}. */
    record Names(
            @Nullable String messageId,
            @Nullable String exchange,
            @Nullable String routingKey,
            @Nullable String orderingKey,
            @Nullable String correlationId,
            @Nullable String causedBy)
            implements TracedMessage {}

    /** A store's {@link TraceEvent}. */
    record Event(
            String outbox,
            @Nullable Instant at,
            TraceEvent.Kind kind,
            Names message,
            @Nullable String subscription,
            int attempts,
            @Nullable String error,
            @Nullable ParkCause cause,
            @Nullable Instant dueAt,
            @Nullable String behind,
            @Nullable Long parkedId,
            @Nullable LoggedAction action)
            implements TraceEvent {
        Event movedTo(Instant time) {
            return new Event(
                    outbox, time, kind, message, subscription, attempts, error, cause, dueAt, behind, parkedId, action);
        }

        /** It leaves the error out, so that it is safe to log. */
        @Override
        public String toString() {
            return kind + " at " + at;
        }
    }

    /** A store's {@link Trace.Gap}. */
    record Gap(@Nullable String outbox, Trace.Gap.Kind kind, String text) implements Trace.Gap {}

    /** The store's name. */
    String name();

    /** Starts a look-up, without any I/O. */
    Search search();
}
