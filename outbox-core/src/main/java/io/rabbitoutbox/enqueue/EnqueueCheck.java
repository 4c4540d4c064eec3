package io.rabbitoutbox.enqueue;

import io.rabbitoutbox.Message;
import java.util.function.Consumer;

/**
 * Lets a subscription refuse what its running handler enqueues. It goes by the thread, because a framework's
 * connection, or one that an external handler opens, does not lead back to the handler.
 */
public final class EnqueueCheck implements AutoCloseable {
    private static final ThreadLocal<Consumer<Message>> CURRENT = new ThreadLocal<>();

    private EnqueueCheck() {}

    /** Applies the check to each message that this thread enqueues until the result is closed. */
    public static EnqueueCheck begin(Consumer<Message> check) {
        CURRENT.set(check);
        return new EnqueueCheck();
    }

    @Override
    public void close() {
        CURRENT.remove();
    }

    /** Throws IllegalArgumentException if this thread's handler may not enqueue the message with this id. */
    public static void apply(Message message, String id) {
        Consumer<Message> check = CURRENT.get();
        if (check != null) {
            check.accept(message.withId(id));
        }
    }
}
