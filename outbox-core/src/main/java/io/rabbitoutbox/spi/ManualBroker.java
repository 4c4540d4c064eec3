package io.rabbitoutbox.spi;

import java.util.function.BooleanSupplier;

/**
 * A broker for tests, whose relays and subscriptions start no threads: it runs their steps itself. It reports each
 * publish's outcome before the call returns. Both methods return what removes the worker again.
 */
public interface ManualBroker extends BrokerPorts {
    /** Takes over a relay, whose step publishes all that is due. */
    Runnable addRelay(StorePorts store, Runnable step);

    /** Takes over a subscription, whose step handles a message or a batch, and says whether it found any work. */
    Runnable addSubscription(String name, String queue, StorePorts store, BooleanSupplier step);
}
