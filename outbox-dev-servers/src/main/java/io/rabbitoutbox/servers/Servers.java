package io.rabbitoutbox.servers;

/**
 * The servers that everything in one JVM shares. Each is found on first use: by a URL in the environment; else as a
 * throwaway server from installed binaries; else in Docker. Those started here end with the JVM.
 */
public final class Servers {
    static final SharedServer<AmqpAddress> RABBIT = new SharedServer<>(
            "OUTBOX_TEST_AMQP_URI",
            RabbitNode.PROGRAM,
            AmqpAddress::parse,
            () -> RabbitNode.start(RabbitOptions.defaults()).address(),
            Containers::startRabbit);
    static final SharedServer<JdbcAddress> POSTGRES = new SharedServer<>(
            "OUTBOX_TEST_POSTGRES_URL",
            DatabaseNode.POSTGRES_PROGRAM,
            url -> JdbcAddress.parse(Engine.POSTGRES, url),
            () -> DatabaseNode.startWithoutSyncing(Engine.POSTGRES).address(),
            Containers::startPostgres);
    static final SharedServer<JdbcAddress> MARIADB = new SharedServer<>(
            "OUTBOX_TEST_MARIADB_URL",
            DatabaseNode.MARIADB_PROGRAM,
            url -> JdbcAddress.parse(Engine.MARIADB, url),
            () -> DatabaseNode.startWithoutSyncing(Engine.MARIADB).address(),
            Containers::startMariadb);
    static final SharedServer<JdbcAddress> MYSQL = new SharedServer<>(
            "OUTBOX_TEST_MYSQL_URL",
            DatabaseNode.MYSQL_PROGRAM,
            url -> JdbcAddress.parse(Engine.MYSQL, url),
            () -> DatabaseNode.startWithoutSyncing(Engine.MYSQL).address(),
            Containers::startMysql);

    private Servers() {}

    /** The shared broker; {@code OUTBOX_TEST_AMQP_URI} names an existing one. */
    public static RabbitServer rabbit() {
        return RabbitServer.shared(RABBIT.address());
    }

    /** The shared PostgreSQL server; {@code OUTBOX_TEST_POSTGRES_URL} names an existing one. */
    public static DatabaseServer postgres() {
        return DatabaseServer.shared(POSTGRES.address());
    }

    /** The shared MariaDB server; {@code OUTBOX_TEST_MARIADB_URL} names an existing one. */
    public static DatabaseServer mariadb() {
        return DatabaseServer.shared(MARIADB.address());
    }

    /** The shared MySQL server; {@code OUTBOX_TEST_MYSQL_URL} names an existing one. */
    public static DatabaseServer mysql() {
        return DatabaseServer.shared(MYSQL.address());
    }
}
