package io.rabbitoutbox.amqp.connection;

import io.rabbitoutbox.OutboxException;

/** The user or the node has all the channels that it may have. The broker says so by closing the whole connection. */
public final class ChannelLimitException extends OutboxException {
    private static final long serialVersionUID = 1;

    private final int channels;

    ChannelLimitException(int channels, Throwable cause) {
        super(
                "The broker's limit on channels is reached: " + BrokerErrors.describe(cause)
                        + ". Raise it: a subscription keeps up to three open, and a relay two for each capturing exchange, beside"
                        + " those for publishing and declaring.",
                cause);
        this.channels = channels;
    }

    /** How many channels the connection had open. */
    public int channels() {
        return channels;
    }
}
