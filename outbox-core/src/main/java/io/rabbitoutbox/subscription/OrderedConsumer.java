package io.rabbitoutbox.subscription;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.consume.QueueConsumer;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Receiver;
import io.rabbitoutbox.spi.store.OrderStore;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * Keeps an ordered queue's order when it passes between instances whose settings differ.
 *
 * <p>A quorum queue puts what a consumer returns behind what was returned before. A consumer that took only some of the
 * returned messages would therefore move them behind the rest, so all consumers use the one prefetch count that the
 * database records. And a message must not overtake one that is held under another instance's idea of its key, so a new
 * consumer's deliveries wait here until no such hold is left.
 */
final class OrderedConsumer implements QueueConsumer.Opener, Consumer<Incoming> {
    private final SubscriptionSettings settings;
    private final OrderStore store;
    private final BrokerPorts broker;
    private final Consumer<Incoming> sink;
    private final Loop keyCheck;

    /** Keys are not checked while a consumer is being opened, since it may yet have to be closed again. */
    private final Object opening = new Object();

    private final List<Incoming> waiting = new ArrayList<>();
    private boolean keysChecked;

    OrderedConsumer(
            String name, SubscriptionSettings settings, OrderStore store, BrokerPorts broker, Consumer<Incoming> sink) {
        this.settings = settings;
        this.store = store;
        this.broker = broker;
        this.sink = sink;
        this.keyCheck = new Loop(broker.scheduler(), name + "-keys", this::checkKeys);
    }

    Loop keyCheck() {
        return keyCheck;
    }

    @Override
    public Receiver open(int wanted, IntFunction<Receiver> consume) {
        synchronized (opening) {
            forgetKeyCheck();
            int count = agree(wanted);
            Receiver opened = consume.apply(count);
            try {
                if (!store.noteConsumer(settings.queue().name(), count)) {
                    throw new OutboxException("Another instance has just changed the prefetch count");
                }
                return opened;
            } catch (RuntimeException | Error e) {
                opened.close();
                throw e;
            }
        }
    }

    @Override
    public synchronized void accept(Incoming incoming) {
        if (keysChecked) {
            sink.accept(incoming);
        } else {
            waiting.add(incoming);
            keyCheck.wake();
        }
    }

    private int agree(int wanted) {
        String queue = settings.queue().name();
        OrderStore.SharedPrefetch shared = store.prefetch(queue, wanted);
        if (shared.count() == wanted || !settings.prefetchIsChosen()) {
            return shared.count();
        } else if (!isSafeToChange(shared.count(), wanted)) {
            throw new SetupException(
                    SetupException.Code.INSTANCES_DISAGREE,
                    "prefetch is " + wanted + ", but the consumers of the ordered " + settings.queue() + " use "
                            + shared.count() + ", and a handover between the two could reorder messages.",
                    "Leave prefetch unset, or stop all other instances first"
                            + (wanted < shared.count()
                                    ? ", with at most " + wanted + " messages left in the queue."
                                    : "."));
        }
        // This fails if a consumer was opened since the read, which the broker's answer may have missed.
        return store.changePrefetch(queue, shared.version(), wanted) ? wanted : agree(wanted);
    }

    /** The first consumer with the new count must have room for every returned message. */
    private boolean isSafeToChange(int from, int to) {
        BrokerPorts.Depth depth = broker.depth(
                        new Source(Source.Kind.WORK, settings.queue().name()))
                .orElse(new BrokerPorts.Depth(0, 0));
        return depth.consumers() == 0 && Math.min(from, depth.messages()) <= to;
    }

    /** It waits for the first delivery, because until then another instance can still add holds. */
    private long checkKeys() {
        synchronized (opening) {
            if (hasWaiting()) {
                requireSameKeys();
                passOnWaiting();
            }
        }
        return Loop.UNTIL_WOKEN;
    }

    private void requireSameKeys() {
        if (store.holdsOtherKeys(
                settings.subscriber(),
                message -> settings.reader().identify(message).key())) {
            throw new SetupException(
                    SetupException.Code.INSTANCES_DISAGREE,
                    "orderedBy gives other keys than those under which earlier messages are held, so later ones could"
                            + " overtake them. It takes no messages until those are handled.",
                    "Replay or discard the ones that are parked.");
        }
    }

    private synchronized void forgetKeyCheck() {
        keysChecked = false;
        waiting.removeIf(incoming -> !incoming.isLive());
    }

    private synchronized boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    private synchronized void passOnWaiting() {
        keysChecked = true;
        waiting.forEach(sink);
        waiting.clear();
    }
}
