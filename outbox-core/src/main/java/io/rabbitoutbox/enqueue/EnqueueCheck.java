package io.rabbitoutbox.enqueue;

import io.rabbitoutbox.Message;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/**
 * Lets a subscription refuse what its running handler enqueues. It goes by the thread, because a framework's
 * connection, or one that an external handler opens, does not lead back to the handler.
 */
public final class EnqueueCheck {
    private static final ThreadLocal<Consumer<Message>> CURRENT = new ThreadLocal<>();

    private EnqueueCheck() {}

    /** Applies the check to each message that this thread enqueues during the work. */
    public static <T> T during(Consumer<Message> check, Callable<T> work) throws Exception {
        CURRENT.set(check);
        try {
            return work.call();
        } finally {
            CURRENT.remove();
        }
    }

    /** Throws IllegalArgumentException if this thread's handler may not enqueue the message with this id. */
    public static void apply(Message message, String id) {
        Consumer<Message> check = CURRENT.get();
        if (check != null) {
            check.accept(message.withId(id));
        }
    }
}
