package io.rabbitoutbox.intercept;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * The messages that this thread is handling, for the log and for what it enqueues. It goes by the thread, because a
 * framework's connection, or one that an external handler opens, does not lead back to the handler.
 */
public final class HandlerScope implements AutoCloseable {
    private static final String MDC_KEY = "messageId";
    private static final ThreadLocal<@Nullable HandlerScope> CURRENT = new ThreadLocal<>();

    private final @Nullable HandlerScope outer = CURRENT.get();
    private final @Nullable String outerLogId = MDC.get(MDC_KEY);
    private final List<Message> handled;
    private final String firstId;
    private final Set<String> passedHeaders;
    private final Consumer<Message> check;

    /**
     * Lasts until it is closed.
     *
     * @param handled they agree in the passed headers
     * @param check throws IllegalArgumentException for a message that the thread may not enqueue
     */
    public HandlerScope(List<Message> handled, String firstId, Set<String> passedHeaders, Consumer<Message> check) {
        this.handled = handled;
        // As the inbox has it, since what idFrom finds can be of any length.
        this.firstId = Text.key(firstId);
        this.passedHeaders = passedHeaders;
        this.check = check;
        MDC.put(MDC_KEY, Text.line(this.firstId));
        CURRENT.set(this);
    }

    public List<Message> messages() {
        return handled;
    }

    @Override
    public void close() {
        CURRENT.set(outer);
        if (outerLogId == null) {
            MDC.remove(MDC_KEY);
        } else {
            MDC.put(MDC_KEY, outerLogId);
        }
    }

    /** Gives a message what it lacks of the passed headers, the correlation id and its cause, if this thread has a scope. */
    public static Message inherit(Message message) {
        HandlerScope scope = CURRENT.get();
        return scope == null ? message : scope.withCause(scope.withCorrelationId(scope.withPassedHeaders(message)));
    }

    /** Throws IllegalArgumentException if this thread's handler may not enqueue the message. */
    public static void check(Message message) {
        HandlerScope scope = CURRENT.get();
        if (scope != null) {
            scope.check.accept(message);
        }
    }

    private Message withPassedHeaders(Message message) {
        Message changed = message;
        for (String name : passedHeaders) {
            Object value = first().headers().get(name);
            if (value != null && !message.headers().containsKey(name)) {
                changed = changed.withHeader(name, value);
            }
        }
        return changed;
    }

    /** Another client's id can be bytes that were not text. Decoding has changed those, and may have made them too long. */
    private Message withCorrelationId(Message message) {
        String id = first().correlationId();
        boolean passes = id != null
                && message.correlationId() == null
                && !Text.isDamaged(id)
                && handled.stream().allMatch(other -> id.equals(other.correlationId()));
        return passes ? message.withCorrelationId(id) : message;
    }

    /** A batch is no one cause. A copy of the handled message under a new id has that message's cause, which is replaced. */
    private Message withCause(Message message) {
        Object given = message.headers().get(Limits.CAUSATION_HEADER);
        boolean isEffect = handled.size() == 1
                && !firstId.equals(message.id())
                && (given == null || given.equals(first().headers().get(Limits.CAUSATION_HEADER)));
        return isEffect ? message.withHeader(Limits.CAUSATION_HEADER, firstId) : message;
    }

    private Message first() {
        return handled.get(0);
    }
}
