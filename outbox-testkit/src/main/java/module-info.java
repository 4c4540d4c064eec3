/** Runs relays and subscriptions in a test, with no broker, threads or sleeps. */
@SuppressWarnings("requires-automatic") // Spring has no descriptors.
module io.rabbitoutbox.testkit {
    requires transitive io.rabbitoutbox;
    requires io.rabbitoutbox.jdbc;
    requires static spring.beans;
    requires static spring.context;
    requires static spring.core;
    requires static spring.test;
    requires static spring.tx;

    exports io.rabbitoutbox.testkit;
    exports io.rabbitoutbox.testkit.spring;

    opens io.rabbitoutbox.testkit.spring;
}
