/** The store on PostgreSQL, MySQL, MariaDB and H2. */
// Jdbi and Flyway have no descriptors, and the test kit is built later.
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module io.rabbitoutbox.jdbc {
    requires org.slf4j;
    requires transitive io.rabbitoutbox;
    requires transitive org.jdbi.v3.core;
    requires static flyway.core;
    requires static jakarta.transaction;
    // Jdbi needs it and, having no descriptor, cannot say so.
    requires io.leangen.geantyref;

    exports io.rabbitoutbox.jdbc;
    exports io.rabbitoutbox.jdbc.admin to
            io.rabbitoutbox.testkit;
}
