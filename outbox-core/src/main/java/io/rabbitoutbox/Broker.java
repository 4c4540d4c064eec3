package io.rabbitoutbox;

/** Where relays publish and subscriptions consume: a RabbitMQ cluster, or the test kit's stand-in for one. */
public interface Broker {
    /** The part of the broker that implements one of the library's ports. Applications do not call this. */
    <T> T port(Class<T> type);
}
