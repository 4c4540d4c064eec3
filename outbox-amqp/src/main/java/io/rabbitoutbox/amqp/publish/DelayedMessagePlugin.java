package io.rabbitoutbox.amqp.publish;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import java.io.IOException;

/** Recognises the exchanges of the delayed-message plugin, which return each mandatory message that they delay. */
final class DelayedMessagePlugin {
    enum Answer {
        YES,
        NO,
        CANNOT_TELL
    }

    /** The plugin routes a message with a longer delay at once. */
    private static final long LONGEST_MILLIS = 0xFFFF_FFFFL;

    private DelayedMessagePlugin() {}

    static boolean mayDelay(Message message) {
        Object header = message.headers().get("x-delay");
        long millis = header instanceof Number number
                ? number.longValue()
                : header instanceof String text && text.matches("\\+?\\d{1,10}") ? Long.parseLong(text) : 0;
        return millis > 0 && millis <= LONGEST_MILLIS && !message.exchange().isEmpty();
    }

    /**
     * AMQP tells an exchange's type only by refusing to declare it as another. This creates nothing, because the plugin
     * refuses a new exchange without its arguments. It can cost the channel and its connection.
     */
    static Answer owns(Channel channel, String exchange) throws IOException {
        channel.exchangeDeclarePassive(exchange);
        try {
            channel.exchangeDeclare(exchange, "x-delayed-message", true);
            return Answer.YES;
        } catch (IOException e) {
            // The broker checks in this order: that it knows the type, the permission, the type, and all else.
            return switch (BrokerErrors.code(e)) {
                case AMQP.COMMAND_INVALID -> Answer.NO;
                case AMQP.ACCESS_REFUSED -> Answer.CANNOT_TELL;
                case AMQP.PRECONDITION_FAILED ->
                    BrokerErrors.failedPrecondition(e, "inequivalent arg ")
                                    && !BrokerErrors.failedPrecondition(e, "inequivalent arg 'type'")
                            ? Answer.YES
                            : Answer.NO;
                default -> throw e;
            };
        }
    }
}
