package io.rabbitoutbox.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class WithServersTest {
    @TempDir
    Path temp;

    @Test
    void passesOnTheUrlAndTheStatusAndCleansUpBeforeExit() throws Exception {
        Process process = withPostgres("echo $OUTBOX_TEST_POSTGRES_URL; read -r _; exit 7");
        JdbcAddress.parse(Engine.POSTGRES, process.inputReader().readLine()).probe();
        assertThat(temp).isNotEmptyDirectory();

        process.getOutputStream().close();

        assertThat(process.waitFor()).isEqualTo(7);
        assertThat(temp).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "KILL"})
    void leavesNothingBehindAfterASignal(String signal) throws Exception {
        Process process = withPostgres("echo started; exec sleep 100");
        assertThat(process.inputReader().readLine()).isEqualTo("started");
        await().until(() ->
                process.children().anyMatch(child -> commandLine(child).contains("|| kill")));
        List<ProcessHandle> started = process.descendants().toList();
        assertThat(started).anyMatch(child -> commandLine(child).contains("postgres"));

        new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + process.pid())
                .start()
                .waitFor();

        // Not isAlive, which also counts a zombie that init has yet to reap.
        await().untilAsserted(() ->
                assertThat(started).allMatch(child -> commandLine(child).isEmpty()));
        await().untilAsserted(() -> assertThat(temp).isEmptyDirectory());
    }

    private Process withPostgres(String script) throws IOException {
        // Under root, PostgreSQL runs as another user, who must reach its folder.
        Files.setPosixFilePermissions(temp, PosixFilePermissions.fromString("rwx--x--x"));
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Djava.io.tmpdir=" + temp,
                WithServers.class.getName(),
                "postgres",
                "--",
                "sh",
                "-c",
                script);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        builder.environment().remove(Servers.POSTGRES.variable());
        return builder.redirectErrorStream(true).start();
    }

    private static String commandLine(ProcessHandle process) {
        return process.info().commandLine().orElse("");
    }
}
