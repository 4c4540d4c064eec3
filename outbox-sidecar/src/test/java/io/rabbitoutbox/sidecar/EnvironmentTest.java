package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Advice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What platforms put around the sidecar: variables of their own, and secrets in files. */
class EnvironmentTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {"OUTBOX", "OUTBOX_HTTP", "OUTBOX_HTTPS", "OUTBOX_AMQP", "OUTBOX_JDBC_URL", "OUTBOX_RELAY_2"})
    void theLinksOfAnyKubernetesServiceArePassedOver(String service) {
        Map<String, String> environment = new HashMap<>();
        Map.of(
                        "_SERVICE_HOST", "127.0.0.1",
                        "_SERVICE_PORT", "80",
                        "_SERVICE_PORT_HTTP_METRICS", "80",
                        "_PORT", "tcp://127.0.0.1:80",
                        "_PORT_80_TCP", "tcp://127.0.0.1:80",
                        "_PORT_80_TCP_PROTO", "tcp",
                        "_PORT_80_TCP_PORT", "80",
                        "_PORT_53_UDP_ADDR", "127.0.0.1")
                .forEach((suffix, value) -> environment.put(service + suffix, value));
        assertThat(Config.load(null, Map.of(), environment, Config.Need.NOTHING)
                        .address
                        .getPort())
                .isEqualTo(8080);
    }

    @ParameterizedTest
    @CsvSource({
        "OUTBOX_HTPP_PORT, 9000, did you mean OUTBOX_HTTP_PORT",
        "OUTBOX_JDBC_PORT, 5432, no such setting",
        "OUTBOX_HTTP_PORT, http://9000, not a whole number"
    })
    void aTypoThatEndsLikeALinkIsReported(String variable, String value, String explanation) {
        Output print = Output.ofCli(Map.of(variable, value), "migrate", "--print", "h2");
        assertThat(print.err()).contains(variable, explanation);
    }

    @Test
    void aSecretIsTheSameHoweverItsFileWasSaved() throws IOException, SQLException {
        try (Site site = Site.withoutBroker(Site.Engine.H2, folder).migrated()) {
            site.sql("CREATE USER clerk PASSWORD 'pass wörd' ADMIN");
            site.environment.remove("OUTBOX_JDBC_PASSWORD");
            site.environment.put("OUTBOX_JDBC_USER", "clerk");
            for (byte[] saved : List.of(
                    "\uFEFFpass wörd".getBytes(UTF_8),
                    "\uFEFFpass wörd\r\n".getBytes(UTF_16LE),
                    "\uFEFFpass wörd\n".getBytes(UTF_16BE),
                    "pass wörd \t\r\n \n".getBytes(UTF_8))) {
                site.cli("status", "--jdbc-password-file", write(saved)).ok();
            }
        }
    }

    @Test
    void aFileThatHoldsNoSecretIsRefusedWithTheCause() throws IOException {
        assertThat(refusal(new byte[0])).contains("the file is empty");
        assertThat(refusal("\uFEFF \r\n".getBytes(UTF_8))).contains("the file is empty");
        assertThat(refusal("hunter2".getBytes(UTF_16LE))).contains("not text in UTF-8");
        assertThat(refusal("hunter2ö".getBytes(ISO_8859_1))).contains("not text in UTF-8");
        assertThat(refusal("# The password\nhunter2".getBytes(UTF_8))).contains("more than one line");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aNewDatabaseConnectionUsesWhatTheFileHoldsThen(boolean inUrl) throws IOException, SQLException {
        try (Site site = Site.withoutBroker(Site.Engine.POSTGRES, folder).migrated()) {
            String user = site.name;
            site.sql("CREATE USER " + user + " SUPERUSER PASSWORD 'first'");
            site.own(() -> site.sql("DROP USER " + user));
            String url = site.database.jdbcUrl() + "?user=" + user + "&password=";
            String variable = inUrl ? "OUTBOX_JDBC_URL" : "OUTBOX_JDBC_PASSWORD";
            site.environment.remove(variable);
            site.environment.put("OUTBOX_JDBC_USER", user);
            site.environment.put(variable + "_FILE", write(((inUrl ? url : "") + "first").getBytes(UTF_8)));
            Connections outbox = site.service();
            outbox.monitor.relays();

            site.sql("ALTER USER " + user + " PASSWORD 'second'");
            for (String content : List.of((inUrl ? url : "") + "second", "")) {
                write(content.getBytes(UTF_8));
                site.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = ?", user);
                Site.eventually()
                        .ignoreExceptions()
                        .until(() -> outbox.monitor.relays().isEmpty());
            }
        }
    }

    @Test
    void aNameThatLooksLikeARemedyStaysAsItIs() {
        assertThat(Advice.of(new SetupException(
                        SetupException.Code.MAY_NOT_DECLARE,
                        "The broker refused queue 'verifyOnly() ssl not enabled'.",
                        "Grant it, or use verifyOnly().")))
                .isEqualTo(
                        "The broker refused queue 'verifyOnly() ssl not enabled'. Grant the permission or, if this login may not configure, use amqp.verify-only.");
    }

    private String refusal(byte[] content) throws IOException {
        Output print = Output.ofCli(Map.of("OUTBOX_JDBC_PASSWORD_FILE", write(content)), "migrate", "--print", "h2");
        assertThat(print.status()).isEqualTo(2);
        assertThat(print.err()).contains("OUTBOX_JDBC_PASSWORD_FILE").doesNotContain("hunter2");
        return print.err();
    }

    private String write(byte[] content) throws IOException {
        return Files.write(folder.resolve("secret"), content).toString();
    }
}
