package io.rabbitoutbox.subscription;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.consume.ReconnectingConsumer;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Inspector;
import io.rabbitoutbox.spi.OrderStore;
import io.rabbitoutbox.spi.RabbitPorts;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Keeps an ordered queue's order when it passes between instances whose settings differ.
 *
 * <p>A quorum queue puts what a consumer returns behind what was returned before. A consumer that took only some of the
 * returned messages would therefore move them behind the rest, so all consumers use the one prefetch count that the
 * database records. And a message must not overtake one that is held under another instance's idea of its key, so a new
 * consumer's deliveries wait here until no such hold is left.
 */
final class OrderedConsumer implements ReconnectingConsumer.Agreement, Consumer<Incoming> {
    private final SubscriptionSettings settings;
    private final OrderStore store;
    private final BrokerPorts broker;
    private final Consumer<Incoming> sink;
    private final Runnable requestCheck;
    private final List<Incoming> waiting = new ArrayList<>();
    private boolean keysChecked;

    OrderedConsumer(
            SubscriptionSettings settings,
            OrderStore store,
            BrokerPorts broker,
            Consumer<Incoming> sink,
            Runnable requestCheck) {
        this.settings = settings;
        this.store = store;
        this.broker = broker;
        this.sink = sink;
        this.requestCheck = requestCheck;
    }

    @Override
    public int agree(int wanted) {
        synchronized (this) {
            keysChecked = false;
            waiting.removeIf(incoming -> !incoming.isLive());
        }
        String queue = settings.queue().name();
        OrderStore.SharedPrefetch shared = store.prefetch(queue, wanted);
        if (shared.count() == wanted || !settings.prefetchIsChosen()) {
            return shared.count();
        } else if (!isSafeToChange(shared.count(), wanted)) {
            throw new SetupException("prefetch is " + wanted + ", but the consumers of the ordered " + settings.queue()
                    + " use " + shared.count() + ", and a handover between the two could reorder messages. Leave"
                    + " prefetch unset, or stop all other instances first"
                    + (wanted < shared.count() ? ", with at most " + wanted + " messages left in the queue." : "."));
        }
        // This fails if a consumer was opened since the read, which the broker's answer may have missed.
        return store.changePrefetch(queue, shared.version(), wanted) ? wanted : agree(wanted);
    }

    @Override
    public boolean confirm(int count) {
        return store.noteConsumer(settings.queue().name(), count);
    }

    @Override
    public synchronized void accept(Incoming incoming) {
        if (keysChecked) {
            sink.accept(incoming);
        } else {
            waiting.add(incoming);
            requestCheck.run();
        }
    }

    /** Called by the thread that opens the consumers. Until the first delivery, another instance can still add holds. */
    void checkKeys() {
        if (!hasWaiting()) {
            return;
        }
        if (store.holdsOtherKeys(
                settings.subscriber(),
                message -> settings.reader().identify(message).key())) {
            throw new SetupException("orderedBy gives other keys than those under which earlier messages are held, so"
                    + " later ones could overtake them. It takes no messages until those are handled; replay or discard"
                    + " the ones that are parked.");
        }
        synchronized (this) {
            keysChecked = true;
            waiting.forEach(sink);
            waiting.clear();
        }
    }

    private synchronized boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** The first consumer with the new count must have room for every returned message. */
    private boolean isSafeToChange(int from, int to) {
        if (!(broker instanceof RabbitPorts rabbit)) {
            return false;
        }
        Inspector.Depth depth =
                rabbit.inspector().depth(settings.queue().name()).orElse(new Inspector.Depth(0, 0));
        return depth.consumers() == 0 && Math.min(from, depth.messages()) <= to;
    }
}
