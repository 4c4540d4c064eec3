package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.jdbc.JdbcStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What migrate and doctor say about tables that are outdated, or that cannot keep the guarantees. */
class SafeguardsIT {
    @TempDir
    Path folder;

    @Test
    void outdatedTablesAreUpgradedByThePrintedSql() throws IOException, SQLException {
        try (Site site = new Site(Site.Engine.POSTGRES, folder);
                InputStream first = JdbcStore.class.getResourceAsStream("schema/postgresql/V1__create_tables.sql")) {
            site.sql(new String(first.readAllBytes(), UTF_8));
            assertThat(site.cli("status").err())
                    .contains("earlier version", "Run the migrate command", "migrate --print --from")
                    .doesNotContain("JdbcStore");
            assertThat(site.cli("migrate", "--from", "1").status()).isEqualTo(2);

            site.sql(site.cli("migrate", "--print", "--from", "1").ok());
            site.cli("doctor").ok();
        }
    }

    @Test
    void whereTriggersAreForbiddenBothCommandsPrintTheSqlForTheAdministrator() throws SQLException {
        try (Site site = new Site(Site.Engine.MYSQL, folder)) {
            useOwnLogin(site, "IDENTIFIED BY");
            site.sql("GRANT ALL ON * TO " + site.name);

            String migration = site.cli("migrate").ok();
            assertThat(migration).contains("forbade", "administrator");
            String sql = migration.substring(migration.indexOf("DELIMITER //")).strip();
            Output doctor = site.cli("doctor");
            assertThat(doctor.status()).isOne();
            assertThat(doctor.out()).contains("FAIL  safeguards", sql);

            for (String statement : sql.split("//\n", -1)) {
                if (!statement.startsWith("DELIMITER")) {
                    site.sql(statement);
                }
            }
            site.cli("doctor").ok();
            assertThat(site.cli("migrate").ok()).doesNotContain("administrator");
        }
    }

    @Test
    void rowLevelSecurityFailsTheDoctor() throws SQLException {
        try (Site site = new Site(Site.Engine.POSTGRES, folder).migrated()) {
            useOwnLogin(site, "PASSWORD");
            site.sql("GRANT pg_read_all_data, pg_write_all_data TO " + site.name);
            site.sql("ALTER TABLE outbox_message ENABLE ROW LEVEL SECURITY");

            Output doctor = site.cli("doctor");
            assertThat(doctor.status()).isOne();
            assertThat(doctor.out()).containsPattern("FAIL  safeguards: .*(?i)row-level security");
        }
    }

    private static void useOwnLogin(Site site, String passwordClause) throws SQLException {
        site.sql("CREATE USER " + site.name + " " + passwordClause + " 'hunter2'");
        site.own(() -> site.sql("DROP USER " + site.name));
        site.environment.put("OUTBOX_JDBC_USER", site.name);
        site.environment.put("OUTBOX_JDBC_PASSWORD", "hunter2");
    }
}
