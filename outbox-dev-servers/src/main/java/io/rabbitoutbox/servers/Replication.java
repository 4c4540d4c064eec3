package io.rabbitoutbox.servers;

import static io.rabbitoutbox.servers.DatabaseNode.concat;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A primary behind a port that outlives it, and at times an asynchronous replica that can take its place. */
final class Replication {
    private record Replica(DatabaseNode node, TcpProxy link) {
        void close() {
            link.close();
            node.daemon().close();
        }
    }

    private final Engine engine;
    private final List<String> options;
    private final TcpProxy front;
    private DatabaseNode primary;
    private @Nullable Replica replica;

    Replication(Engine engine, List<String> options) {
        this.engine = engine;
        this.options = options;
        JdbcAddress address = DatabaseNode.newAddress(engine);
        primary = DatabaseNode.start(address, optionsOf(address));
        front = TcpProxy.to(address.host(), address.port());
    }

    /** Leads to whichever server is the primary. */
    synchronized JdbcAddress address() {
        return primary.address().via(front.port());
    }

    synchronized Daemon primary() {
        return primary.daemon();
    }

    synchronized TcpProxy startReplica() {
        if (replica != null) {
            throw new IllegalStateException("The server has a replica already");
        }
        TcpProxy link = TcpProxy.to(primary.address().host(), primary.address().port());
        JdbcAddress source = primary.address().via(link.port());
        JdbcAddress address = source.via(Loopback.freePort());
        replica = new Replica(
                engine == Engine.POSTGRES
                        ? PostgresNodes.startStandby(source, address, optionsOf(address))
                        : MysqlNodes.startCopy(primary, address, optionsOf(address)),
                link);
        address.execute(follow(source));
        awaitReplica();
        return link;
    }

    synchronized void awaitReplica() {
        String position = primary.address()
                .query(
                        switch (engine) {
                            case POSTGRES -> "SELECT pg_current_wal_flush_lsn()";
                            case MARIADB -> "SELECT @@gtid_binlog_pos";
                            case MYSQL -> "SELECT @@gtid_executed";
                        });
        String reached = switch (engine) {
            case POSTGRES -> "SELECT (pg_last_wal_replay_lsn() >= '" + position + "')::int";
            case MARIADB -> "SELECT MASTER_GTID_WAIT('" + position + "', 1) = 0";
            case MYSQL -> "SELECT WAIT_FOR_EXECUTED_GTID_SET('" + position + "', 1) = 0";
        };
        DatabaseNode node = replica().node();
        node.daemon().await(() -> {
            if (!node.address().query(reached).equals("1")) {
                throw new IllegalStateException("The replica has not reached " + position);
            }
        });
    }

    synchronized void failOver() {
        Replica successor = replica();
        // The link goes first, or it would still deliver what is on its way.
        successor.link().close();
        try (Fault down = front.refuse()) {
            primary.daemon().kill();
            primary.daemon().close();
            primary = successor.node();
            replica = null;
            primary.address()
                    .execute(
                            engine == Engine.POSTGRES
                                    ? List.of("SELECT pg_promote()")
                                    : List.of("STOP REPLICA", "RESET REPLICA ALL"));
            front.redirect(primary.address().port());
        }
    }

    synchronized void close() {
        front.close();
        if (replica != null) {
            replica.close();
        }
        primary.daemon().close();
    }

    private Replica replica() {
        if (replica == null) {
            throw new IllegalStateException("The server has no replica; call startReplica() first");
        }
        return replica;
    }

    /** A replica becomes a primary, so both get the same options. */
    private List<String> optionsOf(JdbcAddress node) {
        String id = "--server-id=" + node.port();
        return concat(
                switch (engine) {
                    case POSTGRES -> List.of("--wal_keep_size=1GB", "--wal_retrieve_retry_interval=200ms");
                    // A replica that replayed a handler's inserts as statements has stopped on a duplicate id.
                    case MARIADB -> List.of(id, "--log-bin=binlog", "--log-slave-updates", "--binlog-format=ROW");
                    case MYSQL -> List.of(id, "--gtid-mode=ON", "--enforce-gtid-consistency=ON");
                },
                options);
    }

    /** The statements that make a copy of the primary follow it from where the copy ends. */
    private List<String> follow(JdbcAddress source) {
        Object[] login = {source.host(), source.port(), source.user(), source.password()};
        return switch (engine) {
            case POSTGRES -> List.of();
            case MARIADB ->
                List.of("SET GLOBAL gtid_slave_pos = @@gtid_binlog_pos", """
                    CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %d, MASTER_USER = '%s', MASTER_PASSWORD = '%s',
                      MASTER_USE_GTID = slave_pos, MASTER_CONNECT_RETRY = 1, MASTER_SSL = 0""".formatted(login), "START REPLICA");
            case MYSQL -> List.of("""
                    CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = '%s',
                      SOURCE_PASSWORD = '%s', SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1,
                      SOURCE_RETRY_COUNT = 600, SOURCE_SSL = 1""".formatted(login), "START REPLICA");
        };
    }
}
