package io.rabbitoutbox.subscription.receive;

import io.rabbitoutbox.MessageType;
import java.sql.Connection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A handler and the messages that it takes.
 *
 * @param type null for the handler of all other messages
 */
public record Route(@Nullable MessageType<?> type, Mode mode, Call call) {
    /** How many messages the handler gets at once, and whether it runs in a transaction. */
    public enum Mode {
        SINGLE,
        /** It gets one message, in a transaction that other such calls may share. */
        SHARED,
        BATCH,
        EXTERNAL
    }

    /** The same route, whose handler may share its transaction if it is an ordinary one. */
    public Route sharing() {
        return mode == Mode.SINGLE ? new Route(type, Mode.SHARED, call) : this;
    }

    /** Decodes the messages and calls the handler. Only an external handler has no transaction. */
    public interface Call {
        void handle(List<ReceivedMessage> messages, @Nullable Connection transaction) throws Exception;
    }
}
