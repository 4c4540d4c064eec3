/** Messages, relays, subscriptions and parking, and the ports that a store and a broker implement. */
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"}) // Friends are built later.
module io.rabbitoutbox {
    requires transitive com.fasterxml.jackson.databind;
    requires transitive java.sql;
    requires transitive micrometer.core;
    requires transitive micrometer.observation;
    requires transitive org.jspecify;
    requires com.fasterxml.jackson.datatype.jsr310;
    requires micrometer.commons;
    requires org.slf4j;
    requires static tools.jackson.databind;

    exports io.rabbitoutbox;
    exports io.rabbitoutbox.actions;
    exports io.rabbitoutbox.control;
    exports io.rabbitoutbox.jackson3;
    exports io.rabbitoutbox.logging;
    exports io.rabbitoutbox.lookup;
    exports io.rabbitoutbox.monitor;
    exports io.rabbitoutbox.parking;
    exports io.rabbitoutbox.relay;
    exports io.rabbitoutbox.sent;
    exports io.rabbitoutbox.spi;
    exports io.rabbitoutbox.spi.broker;
    exports io.rabbitoutbox.spi.store;
    exports io.rabbitoutbox.subscription;
    exports io.rabbitoutbox.topology;
    exports io.rabbitoutbox.declare to
            io.rabbitoutbox.amqp,
            io.rabbitoutbox.jdbc,
            io.rabbitoutbox.testkit;
    exports io.rabbitoutbox.enqueue to
            io.rabbitoutbox.amqp,
            io.rabbitoutbox.jdbc,
            io.rabbitoutbox.testkit;
    exports io.rabbitoutbox.runtime to
            io.rabbitoutbox.amqp,
            io.rabbitoutbox.jdbc,
            io.rabbitoutbox.testkit;
    exports io.rabbitoutbox.text to
            io.rabbitoutbox.amqp,
            io.rabbitoutbox.jdbc,
            io.rabbitoutbox.testkit;
    exports io.rabbitoutbox.validation to
            io.rabbitoutbox.amqp,
            io.rabbitoutbox.jdbc,
            io.rabbitoutbox.testkit;
}
