package io.rabbitoutbox.spi;

/** A real broker's operations, which include the sidecar's questions. */
public interface RabbitPorts extends BrokerPorts {
    /** Answers questions about the broker. */
    Inspector inspector();
}
