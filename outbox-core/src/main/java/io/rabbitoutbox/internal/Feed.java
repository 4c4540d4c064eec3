package io.rabbitoutbox.internal;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.Broker;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Receiver;
import io.rabbitoutbox.spi.Source;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A consumer on one queue, which is opened again whenever it is found lost. */
public final class Feed {
    private final Broker broker;
    private final Source source;
    private final int prefetch;
    private final Consumer<Incoming> sink;
    private final Runnable redeclare;
    private volatile @Nullable Receiver receiver;
    private volatile boolean closed;

    public Feed(Broker broker, Source source, int prefetch, Consumer<Incoming> sink, Runnable redeclare) {
        this.broker = broker;
        this.source = source;
        this.prefetch = prefetch;
        this.sink = sink;
        this.redeclare = redeclare;
    }

    public boolean isOpen() {
        Receiver current = receiver;
        return current != null && current.isOpen();
    }

    /** Called by one thread. */
    public void keepOpen() {
        if (isOpen()) {
            return;
        }
        closeReceiver();
        try {
            receiver = broker.receive(source, prefetch, sink);
        } catch (SetupException e) {
            // The queue may have been deleted, and is then about to be declared again.
            redeclare.run();
            throw new OutboxException(String.valueOf(e.getMessage()), e);
        }
        if (closed) {
            closeReceiver();
        }
    }

    public void close() {
        closed = true;
        closeReceiver();
    }

    private void closeReceiver() {
        Receiver current = receiver;
        receiver = null;
        if (current != null) {
            current.close();
        }
    }
}
