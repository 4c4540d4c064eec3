package io.rabbitoutbox.amqp.publish;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.message.RetryCopy;
import io.rabbitoutbox.spi.broker.Outcome;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One message on its way to an outcome. Its mutable fields are guarded by the lock of whoever holds it. */
final class PendingPublish {
    final String exchange;
    final Message message;

    /** A return is matched to its publish by this. A channel never has two unconfirmed publishes with the same token. */
    final String token;

    private final BooleanSupplier wanted;
    private final Consumer<Outcome> callback;

    long writtenAt;

    /** The broker's reason, once it has returned the message. The ack that follows then means nothing. */
    @Nullable
    String returned;

    /** How often it was unconfirmed when some message closed its channel. After that it is sent alone. */
    int resends;

    PendingPublish(String exchange, Message message, BooleanSupplier wanted, Consumer<Outcome> callback) {
        this.exchange = exchange;
        this.message = message;
        this.token = token(message.id(), message.headers());
        this.wanted = wanted;
        this.callback = callback;
    }

    static String token(@Nullable String id, @Nullable Map<String, ? extends @Nullable Object> headers) {
        return requireNonNullElse(RetryCopy.token(headers), requireNonNullElse(id, ""));
    }

    boolean isWanted() {
        return wanted.getAsBoolean();
    }

    /** Call this with no lock held, because the callback takes a lock of its own. */
    void end(Outcome.Kind kind, String detail) {
        callback.accept(new Outcome(kind, detail, resends, System.nanoTime() - writtenAt));
    }
}
