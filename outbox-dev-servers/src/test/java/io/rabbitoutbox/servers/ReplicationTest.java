package io.rabbitoutbox.servers;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(180)
class ReplicationTest {
    @ParameterizedTest
    @EnumSource
    void eachFailoverLosesWhatTheReplicaHadNotReceived(Engine engine) throws Exception {
        try (DatabaseServer server = DatabaseServer.startForFailover(engine);
                Database database = server.newDatabase()) {
            run(database, "CREATE TABLE t (id SERIAL PRIMARY KEY, n INT)");
            for (int round = 1; round <= 2; round++) {
                TcpProxy link = server.startReplica();
                run(database, "INSERT INTO t (n) VALUES (" + round + ")");
                server.awaitReplica();
                link.silence();
                run(database, "INSERT INTO t (n) VALUES (-1)");
                server.failOver();
            }
            run(database, "INSERT INTO t (n) VALUES (3)");

            assertThat(run(database, "SELECT n FROM t ORDER BY id")).containsExactly(1, 2, 3);
        }
    }

    @Test
    void bothGaleraNodesTakeWritesAndSeeEachOthers() throws Exception {
        try (GaleraCluster cluster = GaleraCluster.start("--wsrep-sync-wait=7")) {
            List<Database> nodes = cluster.newDatabase();
            run(nodes.get(0), "CREATE TABLE t (id SERIAL PRIMARY KEY, n INT)");
            run(nodes.get(0), "INSERT INTO t (n) VALUES (1)");
            run(nodes.get(1), "INSERT INTO t (n) VALUES (2)");

            for (Database node : nodes) {
                assertThat(run(node, "SELECT n FROM t ORDER BY n")).containsExactly(1, 2);
                assertThat(run(node, "SELECT @@auto_increment_increment")).containsExactly(2);
            }
        }
    }

    private static List<Integer> run(Database database, String sql) throws SQLException {
        List<Integer> values = new ArrayList<>();
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null) {
            while (rows != null && rows.next()) {
                values.add(rows.getInt(1));
            }
        }
        return values;
    }
}
