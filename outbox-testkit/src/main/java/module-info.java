/** Runs relays and subscriptions in a test, with no broker, threads or sleeps. */
module io.rabbitoutbox.testkit {
    requires transitive io.rabbitoutbox;
    requires io.rabbitoutbox.jdbc;

    exports io.rabbitoutbox.testkit;
}
