package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.sidecar.config.Config;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The URLs that platforms and other drivers hand out, on MySQL as installed, PostgreSQL, and a MariaDB without TLS. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DatabaseUrlIT {
    private static final String PASSWORD = "hunter2 p@ss:w/r?d#&%+";
    private static final String ENCODED = "hunter2%20p%40ss%3Aw%2Fr%3Fd%23%26%25+";
    private static final String CIPHER = "SHOW SESSION STATUS LIKE 'Ssl_cipher'";

    private final String user = "u" + UUID.randomUUID().toString().substring(0, 8);
    private Database mysql;
    private Database postgres;
    private DatabaseServer serverWithoutTls;
    private Database withoutTls;
    private Path ca;
    private Path trustStore;

    @BeforeAll
    void createUsers(@TempDir Path folder) throws SQLException, IOException, GeneralSecurityException {
        mysql = Servers.mysql().newDatabase();
        postgres = Servers.postgres().newDatabase();
        serverWithoutTls = DatabaseServer.startPrivateMariadb("--skip-ssl");
        withoutTls = serverWithoutTls.newDatabase();
        for (Database database : new Database[] {mysql, withoutTls}) {
            run(database, "CREATE USER " + user + " IDENTIFIED BY '" + PASSWORD + "'");
            run(database, "GRANT ALL ON " + nameOf(database) + ".* TO " + user);
        }
        run(postgres, "CREATE USER " + user + " PASSWORD '" + PASSWORD + "'");
        try (Connection connection = mysql.connect()) {
            ca = Path.of(lastColumn(connection, "SELECT @@datadir"), "ca.pem");
        }
        trustStore = folder.resolve("trust.jks");
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        try (InputStream in = Files.newInputStream(ca);
                OutputStream out = Files.newOutputStream(trustStore)) {
            store.setCertificateEntry(
                    "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
            store.store(out, "changeit".toCharArray());
        }
    }

    @AfterAll
    void dropUsers() throws SQLException {
        run(mysql, "DROP USER " + user);
        run(postgres, "DROP USER " + user);
        mysql.close();
        postgres.close();
        serverWithoutTls.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:mysql://SERVER?LOGIN",
                "jdbc:mysql://USER@SERVER",
                "jdbc:mysql://SERVER?LOGIN&useSSL=true",
                "jdbc:mysql://SERVER?LOGIN&useSSL=true&requireSSL=true&verifyServerCertificate=false",
                "jdbc:mysql://SERVER?LOGIN&sslMode=PREFERRED&serverTimezone=UTC&characterEncoding=UTF-8&useUnicode=true",
                "jdbc:mysql://SERVER?LOGIN&sslMode=REQUIRED&enabledTLSProtocols=TLSv1.2",
                "jdbc:mysql://SERVER?LOGIN&sslMode=REQUIRED&useSSL=false",
                "jdbc:mysql://SERVER?LOGIN&sslMode=VERIFY_CA&STORE",
                "jdbc:mysql://SERVER?LOGIN&useSSL=true&verifyServerCertificate=true&STORE",
                "jdbc:mysql:loadbalance://SERVER?LOGIN",
                "mysql://USER@SERVER",
                "mysql://USER@SERVER?ssl-mode=REQUIRED",
                "mysql+pymysql://USER@SERVER?ssl_ca=PEM",
                "mysql2://USER@SERVER?reconnect=true&ssl-mode=VERIFY_CA&ssl-ca=PEM"
            })
    void mysqlAsInstalledIsReachedWithTls(String url) throws SQLException {
        assertThat(ask(mysql, url, CIPHER)).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:mysql://SERVER?LOGIN&useSSL=false&allowPublicKeyRetrieval=true",
                "jdbc:mysql://SERVER?LOGIN&sslMode=DISABLED&allowPublicKeyRetrieval=true",
                "mysql://USER@SERVER?ssl-mode=DISABLED"
            })
    void tlsCanBeTurnedOff(String url) throws SQLException {
        // A changed password leaves the server's cache, so the login needs the server's public key.
        run(mysql, "ALTER USER " + user + " IDENTIFIED BY '" + PASSWORD + "'");
        assertThat(ask(mysql, url, CIPHER)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sslMode=VERIFY_CA",
                "sslMode=VERIFY_CA&useSSL=false",
                "sslMode=VERIFY_IDENTITY&STORE",
                "verifyServerCertificate=true",
                "ssl-mode=VERIFY_IDENTITY&ssl-ca=PEM",
                "serverSslCert=PEM",
                "sslaccept=strict",
                "ssl={\"rejectUnauthorized\":true}"
            })
    void aCertificateThatFailsTheCheckAskedForIsRefused(String options) {
        assertThatThrownBy(() -> ask(mysql, "jdbc:mysql://SERVER?LOGIN&" + options, CIPHER))
                .hasStackTraceContaining("SSLHandshakeException");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"jdbc:mysql://SERVER?LOGIN", "mariadb://USER@SERVER", "mysql://USER@SERVER?ssl-mode=PREFERRED"})
    void aServerWithoutTlsIsReachedIfTheUrlOnlyPrefersIt(String url) throws SQLException {
        assertThat(ask(withoutTls, url, CIPHER)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "useSSL=true",
                "requireSSL=true",
                "sslMode=REQUIRED&useSSL=false",
                "ssl-mode=REQUIRED",
                "sslmode=require",
                "tls=skip-verify"
            })
    void aServerWithoutTlsIsRefusedIfTheUrlAsksForIt(String options) {
        assertThatThrownBy(() -> ask(withoutTls, "jdbc:mysql://SERVER?LOGIN&" + options, CIPHER))
                .hasStackTraceContaining("ssl not enabled");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "postgres://USER@SERVER?application_name=a%20b",
                "postgresql://SERVER?LOGIN&sslmode=prefer&connect_timeout=10&application_name=a%20b",
                "postgresql+psycopg2://USER@SERVER?sslmode=disable&target_session_attrs=read-write&application_name=a%20b",
                "postgres://USER@/other?host=127.0.0.1&port=PORT&dbname=NAME&application_name=a%20b",
                "postgres://USER@[::ffff:127.0.0.1]:PORT/NAME?application_name=a%20b"
            })
    void postgresIsReachedByTheUrlsOfLibpq(String url) throws SQLException {
        assertThat(ask(
                        postgres,
                        url,
                        "SELECT current_user || current_database() || current_setting('application_name')"))
                .isEqualTo(user + nameOf(postgres) + "a b");
    }

    @Test
    void mariadbIsReachedAtAnIpv6Address() throws SQLException {
        assertThat(ask(withoutTls, "mysql://USER@[::ffff:127.0.0.1]:PORT/NAME", "SELECT DATABASE()"))
                .isEqualTo(nameOf(withoutTls));
    }

    @ParameterizedTest
    @ValueSource(strings = {"sslmode=require", "ssl=true", "sslrootcert=system", "channel_binding=require"})
    void postgresWithoutTlsIsRefusedIfTheUrlAsksForIt(String options) {
        Output status = Output.ofCli(environment(postgres, "postgres://USER@SERVER?" + options), "status");
        assertThat(status.status()).isOne();
        assertThat(status.err()).containsPattern("SSL|(?i)channel binding").doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://me:hunter2/x@127.0.0.1/db                   | %2F
            postgres://me:1/hunter2@127.0.0.1/db                   | %2F
            mysql://me:hunter2%zz@127.0.0.1/db                     | %25
            mysql://me:hunter2/db                                  | must look like
            mysql://127.0.0.1/db?sslMode=REQUIRED;password=hunter2 | sslMode must be
            mysql://127.0.0.1/db?useSSL=true;password=hunter2      | useSSL must be
            mysql://me:hunter2@127.0.0.1/db?ssl-crl=x              | does not know ssl-crl
            jdbc:mysql://(host=127.0.0.1,sslMode=REQUIRED)/db      | must look like
            postgres://me:hunter2@127.0.0.1/db?sslcrl=x            | does not know sslcrl
            postgres://me:hunter2@127.0.0.1/db?sslmode=requir      | sslmode must be
            postgres://me:hunter2@/db?host=/nowhere                | Unix socket
            oracle://me:hunter2@127.0.0.1/db                       | must look like
            """)
    void whatCannotBeHonouredIsRefusedWithoutThePassword(String url, String explanation) {
        Output print = Output.ofCli(Map.of("OUTBOX_JDBC_URL", url), "migrate", "--print");
        assertThat(print.status()).isEqualTo(2);
        assertThat(print.err()).contains("OUTBOX_JDBC_URL", explanation).doesNotContain("hunter2");
    }

    @Test
    void theCommandsWorkOnMysqlAsInstalled() {
        Map<String, String> environment = Map.of(
                "OUTBOX_JDBC_URL", expand(mysql, "jdbc:mysql://SERVER"),
                "OUTBOX_JDBC_USER", mysql.user(),
                "OUTBOX_JDBC_PASSWORD", mysql.password());
        Output.ofCli(environment, "migrate").ok();
        assertThat(Output.ofCli(environment, "doctor", "--observe-only").ok()).contains("up to date");
        assertThat(Output.ofCli(environment, "migrate", "--print").ok())
                .isEqualTo(Output.ofCli(Map.of(), "migrate", "--print", "mysql").ok());
    }

    @Test
    void aRefusedLoginDoesNotShowThePassword() {
        for (Output status : new Output[] {
            Output.ofCli(environment(mysql, "mysql://" + user + ":hunter2@SERVER"), "status"),
            Output.ofCli(environment(withoutTls, "mysql://" + user + ":hunter2@SERVER"), "status"),
            Output.ofCli(environment(postgres, "postgres://" + user + ":hunter2@SERVER"), "status")
        }) {
            assertThat(status.err()).startsWith("The database refused").doesNotContain("hunter2");
        }
    }

    private String ask(Database database, String url, String query) throws SQLException {
        try (HikariDataSource pool = Config.load(null, Map.of(), environment(database, url), Config.Need.DATABASE)
                        .outboxes
                        .get(0)
                        .pool();
                Connection connection = pool.getConnection()) {
            return lastColumn(connection, query);
        }
    }

    private Map<String, String> environment(Database database, String url) {
        return Map.of("OUTBOX_JDBC_URL", expand(database, url));
    }

    private String expand(Database database, String url) {
        return url.replace("SERVER", database.host() + ":PORT/NAME")
                .replace("PORT", String.valueOf(database.port()))
                .replace("NAME", nameOf(database))
                .replace("LOGIN", "user=" + user + "&password=" + ENCODED)
                .replace("USER", user + ":" + ENCODED)
                .replace("PEM", ca.toString())
                .replace(
                        "STORE",
                        "trustCertificateKeyStoreUrl=file:" + trustStore
                                + "&trustCertificateKeyStorePassword=changeit");
    }

    private static String nameOf(Database database) {
        return database.jdbcUrl().replaceAll(".*/|\\?.*", "");
    }

    private static void run(Database database, String sql) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static String lastColumn(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            row.next();
            return row.getString(row.getMetaData().getColumnCount());
        }
    }
}
