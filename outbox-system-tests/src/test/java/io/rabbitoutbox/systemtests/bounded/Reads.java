package io.rabbitoutbox.systemtests.bounded;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.StorePorts;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;

/** Lets a test see a relay's reads of fresh rows. */
final class Reads {
    /** Told of a read once it has returned. */
    interface Listener {
        void read(List<RelayStore.Range> ranges, List<RelayStore.Row> rows);
    }

    private Reads() {}

    /** Reads of a single row are left out, since the relay makes them rarely and in the background. */
    @SuppressWarnings("unchecked") // These are the types of RelayStore.fresh.
    static Store watched(StorePorts store, Listener listener) {
        RelayStore relay = (RelayStore) Proxy.newProxyInstance(
                Reads.class.getClassLoader(), new Class<?>[] {RelayStore.class}, (proxy, method, arguments) -> {
                    try {
                        Object result = method.invoke(store.relay(), arguments);
                        if (method.getName().equals("fresh") && !arguments[3].equals(1)) {
                            listener.read((List<RelayStore.Range>) arguments[1], (List<RelayStore.Row>) result);
                        }
                        return result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        return new StorePorts(
                store.name(),
                store.meters(),
                store.interception(),
                store.maxPayloadBytes(),
                store.wakeups(),
                store.pool(),
                store.outbox(),
                relay,
                store.leases(),
                store.inbox(),
                store.holds(),
                store.parking(),
                store.monitor(),
                store.history(),
                store.control(),
                store.tools());
    }
}
