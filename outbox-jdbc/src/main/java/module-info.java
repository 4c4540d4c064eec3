/** The store on PostgreSQL, MySQL, MariaDB and H2. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Jdbi and Flyway have no descriptors.
module io.rabbitoutbox.jdbc {
    requires org.slf4j;
    requires transitive io.rabbitoutbox;
    requires transitive org.jdbi.v3.core;
    requires static flyway.core;
    // Jdbi needs it and, having no descriptor, cannot say so.
    requires io.leangen.geantyref;

    exports io.rabbitoutbox.jdbc;
}
