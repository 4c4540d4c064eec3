package io.rabbitoutbox.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.internal.Errors;
import io.rabbitoutbox.internal.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the broker's reason out of the client's exceptions. */
final class BrokerErrors {
    private BrokerErrors() {}

    /** The AMQP reply code, or 0 if the broker gave none. */
    static int code(Throwable failure) {
        Object reason = reason(failure);
        return reason instanceof AMQP.Channel.Close close
                ? close.getReplyCode()
                : reason instanceof AMQP.Connection.Close close ? close.getReplyCode() : 0;
    }

    /** Whether the broker refused something and closed just that channel. */
    static boolean isRefusal(Throwable failure) {
        return reason(failure) instanceof AMQP.Channel.Close close && close.getReplyCode() != AMQP.REPLY_SUCCESS;
    }

    static String describe(Throwable failure) {
        Object reason = reason(failure);
        List<Throwable> chain = Errors.chain(failure);
        return Text.line(
                reason instanceof AMQP.Channel.Close close
                        ? close.getReplyText()
                        : reason instanceof AMQP.Connection.Close close
                                ? close.getReplyText()
                                : chain.get(chain.size() - 1).toString());
    }

    private static @Nullable Object reason(Throwable failure) {
        for (Throwable cause : Errors.chain(failure)) {
            if (cause instanceof ShutdownSignalException signal) {
                return signal.getReason();
            }
        }
        return null;
    }
}
