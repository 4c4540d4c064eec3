package io.rabbitoutbox.spi.broker;

/** The exchanges, queues and bindings of one successful declaration. */
public interface Declared {
    /**
     * Whether there is no sign that they need declaring again. It writes nothing to the broker's metadata store, and
     * keeps the queues from expiring, so call it every few seconds. It throws if the broker does not answer.
     */
    boolean isIntact();
}
