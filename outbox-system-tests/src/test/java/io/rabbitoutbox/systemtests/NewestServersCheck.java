package io.rabbitoutbox.systemtests;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.ConnectionFactory;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Engine;
import java.lang.module.ModuleDescriptor.Version;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Fails if {@code scripts/test-newest} has fallen back on older servers. Only that script runs it, because its name does
 * not end in Test. Private servers are started from the same programs as the shared ones that it asks.
 */
class NewestServersCheck {
    @ParameterizedTest
    @CsvSource({"POSTGRES, 18, SHOW server_version", "MARIADB, 11.8, SELECT VERSION()", "MYSQL, 9.7, SELECT VERSION()"})
    void theDatabaseIsAtLeast(Engine engine, String least, String query) throws Exception {
        try (Database database = engine.newDatabase();
                Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            row.next();
            String version = row.getString(1);

            assertAtLeast(version, least);
            assertThat(version.contains("MariaDB")).as(version).isEqualTo(engine == Engine.MARIADB);
        }
    }

    @Test
    void theBrokerIsAtLeast43() throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri(Servers.rabbit().uri());
        try (var connection = factory.newConnection()) {
            assertAtLeast(connection.getServerProperties().get("version").toString(), "4.3");
        }
    }

    private static void assertAtLeast(String version, String least) {
        assertThat(Version.parse(version.replaceFirst("[^\\d.].*", ""))).isGreaterThanOrEqualTo(Version.parse(least));
    }
}
