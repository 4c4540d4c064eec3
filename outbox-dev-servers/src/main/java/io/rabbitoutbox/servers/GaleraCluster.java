package io.rabbitoutbox.servers;

import static io.rabbitoutbox.servers.DatabaseNode.concat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/**
 * Two private MariaDB servers in a Galera cluster on loopback, both of which take writes.
 *
 * <pre>{@code
 * try (GaleraCluster cluster = GaleraCluster.start()) {
 *     List<Database> database = cluster.newDatabase();
 *     // database.get(0) and database.get(1) are the same tables, through one node each.
 * }
 * }</pre>
 *
 * <p>The settings are Galera's defaults. So each node steps its ids by two, a commit that conflicts with the other
 * node's fails with error 1213, and a read may miss what the other node has just committed, unless the cluster is
 * started with {@code --wsrep-sync-wait=1}.
 */
public final class GaleraCluster implements AutoCloseable {
    private static final String PROVIDER = "usr/lib/galera/libgalera_smm.so";

    /**
     * Galera runs this on both nodes when the second joins. It copies from folder to folder, where Galera's own scripts
     * would start a daemon. The words that it prints are Galera's commands.
     */
    private static final String STATE_TRANSFER = """
            #!/usr/bin/env bash
            set -e
            while (($#)); do
              case $1 in
                --role) role=$2 ;;
                --address) target=$2 ;;
                --datadir) cd "$2" ;;
              esac
              shift
            done
            if [[ $role == joiner ]]; then
              echo "ready $PWD"
              until [[ -s position ]]; do sleep 0.05; done
              cat position
            else
              echo 'flush tables'
              until grep -qs : tables_flushed; do sleep 0.05; done
              position=$(<tables_flushed)
              rm tables_flushed
              cp -a ib* aria_log* mysql $(compgen -G 'undo*') "$target"
              echo continue
              echo "$position" >"$target/position"
              echo "done $position"
            fi
            """;

    private final DatabaseNode first;
    private final DatabaseNode second;

    private GaleraCluster(DatabaseNode first, DatabaseNode second) {
        this.first = first;
        this.second = second;
    }

    /** Starts both nodes, with these options on their command lines. */
    public static GaleraCluster start(String... options) {
        JdbcAddress address = DatabaseNode.newAddress(Engine.MARIADB);
        int groupPort = Loopback.freePort();
        DatabaseNode first = startNode(address, groupPort, "", options);
        try {
            return new GaleraCluster(
                    first,
                    startNode(address.via(Loopback.freePort()), Loopback.freePort(), onLoopback(groupPort), options));
        } catch (RuntimeException e) {
            first.daemon().close();
            throw e;
        }
    }

    /** Creates an empty database, and returns it as each node serves it. It goes with the cluster. */
    public List<Database> newDatabase() {
        String name = "outbox_" + Tokens.random();
        first.address().execute(List.of("CREATE DATABASE " + name));
        JdbcAddress other = second.address().withDatabase(name);
        second.daemon().await(other::probe);
        return List.of(Database.at(first.address().withDatabase(name), () -> {}), Database.at(other, () -> {}));
    }

    /** Ends both nodes and deletes their data. */
    @Override
    public void close() {
        second.daemon().close();
        first.daemon().close();
    }

    private static DatabaseNode startNode(JdbcAddress address, int groupPort, String peer, String... options) {
        List<String> galera = List.of(
                "--wsrep-on=ON",
                "--wsrep-provider=" + provider(),
                "--wsrep-cluster-address=gcomm://" + peer,
                "--wsrep-node-address=" + onLoopback(groupPort),
                "--wsrep-provider-options=gmcast.listen_addr=tcp://" + onLoopback(groupPort) + ";ist.recv_addr="
                        + onLoopback(Loopback.freePort()) + ";gcache.size=16M",
                "--wsrep-sst-method=copy",
                "--binlog-format=ROW",
                "--innodb-autoinc-lock-mode=2");
        DatabaseNode node = MysqlNodes.start(address, concat(galera, List.of(options)), sandbox -> {
            Path script = sandbox.write("wsrep_sst_copy", STATE_TRANSFER);
            Unchecked.run(() -> Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------")));
            sandbox.setVariable("PATH", sandbox.home() + ":" + System.getenv("PATH"));
            return MysqlNodes.installMariadb(sandbox);
        });
        // A node refuses to read tables until it has joined.
        node.daemon().await(() -> address.query("SELECT COUNT(*) FROM mysql.user"));
        return node;
    }

    /** The newest MariaDB needs the library that was unpacked with it. */
    private static Path provider() {
        Path unpacked = Programs.require(DatabaseNode.MARIADB_PROGRAM).resolveSibling("../root/" + PROVIDER);
        return Files.exists(unpacked) ? unpacked : Path.of("/", PROVIDER);
    }

    private static String onLoopback(int port) {
        return Loopback.HOST + ":" + port;
    }
}
