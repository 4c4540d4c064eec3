package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.AMQImpl;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the broker's reason out of the client's exceptions. Where one code has several causes, only the words before
 * the first name or after the last are matched, because a name can hold any text.
 */
public final class BrokerErrors {
    private static final Pattern REFUSED_TOPIC = Pattern.compile("ACCESS_REFUSED - (\\w+ )?access to topic '");
    private static final Pattern REFUSED_DEFAULT_EXCHANGE =
            Pattern.compile("ACCESS_REFUSED - (\\w+ )?access to exchange 'amq\\.default' ");

    private BrokerErrors() {}

    /** The AMQP reply code, or 0 if the broker gave none. */
    public static int code(Throwable failure) {
        Object reason = reason(failure);
        return reason instanceof AMQP.Channel.Close close
                ? close.getReplyCode()
                : reason instanceof AMQP.Connection.Close close ? close.getReplyCode() : 0;
    }

    /** Whether the broker refused something and closed just that channel. */
    public static boolean isRefusal(Throwable failure) {
        return reason(failure) instanceof AMQP.Channel.Close close && close.getReplyCode() != AMQP.REPLY_SUCCESS;
    }

    /** Whether the queue or exchange does not exist. One whose node is down has the same code. */
    public static boolean isMissing(Throwable failure) {
        return describe(failure).startsWith("NOT_FOUND - no ");
    }

    /** Whether a queue exists but cannot answer now. */
    static boolean isUnavailable(Throwable failure) {
        return code(failure) == AMQP.NOT_FOUND && !isMissing(failure);
    }

    /** Whether a precondition failed with an explanation that starts so. */
    public static boolean failedPrecondition(Throwable failure, String start) {
        return describe(failure).startsWith("PRECONDITION_FAILED - " + start);
    }

    public static boolean refusesTopic(Throwable failure) {
        return REFUSED_TOPIC.matcher(describe(failure)).lookingAt();
    }

    static boolean refusesDefaultExchange(Throwable failure) {
        return REFUSED_DEFAULT_EXCHANGE.matcher(describe(failure)).lookingAt();
    }

    /** Whether the request that the broker refused declared a queue or an exchange, if only passively. */
    static boolean refusesDeclaration(Throwable failure) {
        return reason(failure) instanceof AMQP.Channel.Close close
                && (close.getClassId() == AMQImpl.Queue.INDEX || close.getClassId() == AMQImpl.Exchange.INDEX)
                && close.getMethodId() == AMQImpl.Queue.Declare.INDEX;
    }

    /** Whether a connection was refused for their number. A forbidden or missing virtual host has the same code. */
    static boolean isConnectionLimit(Throwable failure) {
        String reason = describe(failure);
        return code(failure) == AMQP.NOT_ALLOWED
                && (reason.endsWith(") is reached") || reason.endsWith("cannot be queried, timeout"));
    }

    public static String describe(Throwable failure) {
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
