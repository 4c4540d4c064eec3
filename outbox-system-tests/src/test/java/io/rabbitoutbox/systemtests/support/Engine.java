package io.rabbitoutbox.systemtests.support;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import java.util.List;

/** The databases and drivers that the tests run on. */
public enum Engine {
    H2,
    POSTGRES,
    MARIADB,
    MYSQL,
    /** MariaDB through MySQL's Connector/J. The store's contract covers this pair, so few tests here need it. */
    MYSQL_DRIVER;

    /** Each database with its own driver. */
    public static final List<Engine> DATABASES = List.of(H2, POSTGRES, MARIADB, MYSQL);

    /** The same without H2, which runs in the test's process. */
    public static final List<Engine> SERVERS = List.of(POSTGRES, MARIADB, MYSQL);

    /** For a test whose database hardly matters. {@code -Dengine=MYSQL} runs all such tests on that one. */
    public static Engine chosenOr(Engine usual) {
        return valueOf(System.getProperty("engine", usual.name()));
    }

    public Database newDatabase() {
        return switch (this) {
            case H2 -> Database.h2();
            case POSTGRES -> Servers.postgres().newDatabase();
            case MARIADB, MYSQL_DRIVER -> Servers.mariadb().newDatabase();
            case MYSQL -> Servers.mysql().newDatabase();
        };
    }

    public String url(Database database) {
        return this == MYSQL_DRIVER ? database.mysqlJdbcUrl() : database.jdbcUrl();
    }
}
