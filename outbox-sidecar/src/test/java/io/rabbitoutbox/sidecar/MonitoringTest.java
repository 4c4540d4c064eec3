package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.sidecar.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** That the metrics which these files name exist is checked against a real scrape, in {@link WorkerIT}. */
class MonitoringTest {
    @Test
    void eachAlertFiresForItsFaultAndForNoOther() throws Exception {
        promtool("check", "rules", MonitoringFiles.ALERTS.toString());
        promtool("test", "rules", "src/test/resources/alerts-test.yml");
        assertThat(Files.readString(Path.of("src/test/resources/alerts-test.yml")))
                .contains(alerts());
    }

    @Test
    void theRunbookHasOneEntryForEachAlert() throws IOException {
        assertThat(MonitoringFiles.find("(?m)(?<=^### )Outbox\\w+", Files.readString(Path.of("../docs/operations.md"))))
                .containsExactlyElementsOf(alerts());
    }

    @Test
    void grafanasQueriesAreValidPromql(@TempDir Path folder) throws Exception {
        List<Map<String, String>> rules =
                Json.MAPPER.readTree(MonitoringFiles.GRAFANA.toFile()).findValuesAsText("expr").stream()
                        .map(query -> Map.of("record", "panel", "expr", query.replace("$__rate_interval", "1m")))
                        .toList();
        Path file = Files.writeString(
                folder.resolve("panels.yml"),
                Json.write(Map.of("groups", List.of(Map.of("name", "panels", "rules", rules)))));
        assertThat(rules).isNotEmpty();
        promtool("check", "rules", "--lint=none", file.toString());
    }

    private static List<String> alerts() throws IOException {
        return MonitoringFiles.find("(?<=- alert: )\\w+", Files.readString(MonitoringFiles.ALERTS));
    }

    private static void promtool(String... arguments) throws Exception {
        Output.ofProcess(
                        new ProcessBuilder(Stream.concat(Stream.of("promtool"), Stream.of(arguments))
                                .toList()),
                        "")
                .ok();
    }
}
