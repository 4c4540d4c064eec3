package io.rabbitoutbox;

import io.rabbitoutbox.spi.BrokerPorts;

/** Where relays publish and subscriptions consume: a RabbitMQ cluster, or the test kit's stand-in for one. */
public interface Broker {
    /** The operations that the library needs. Applications do not call this. */
    BrokerPorts ports();
}
