package io.rabbitoutbox.systemtests;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;

/** The databases and drivers that the tests run on. */
enum Engine {
    H2,
    POSTGRES,
    MARIADB,
    /** MariaDB through MySQL's Connector/J. */
    MYSQL_DRIVER;

    Database newDatabase() {
        return switch (this) {
            case H2 -> Database.h2();
            case POSTGRES -> Servers.postgres().newDatabase();
            case MARIADB, MYSQL_DRIVER -> Servers.mariadb().newDatabase();
        };
    }

    String url(Database database) {
        return this == MYSQL_DRIVER ? database.mysqlJdbcUrl() : database.jdbcUrl();
    }
}
