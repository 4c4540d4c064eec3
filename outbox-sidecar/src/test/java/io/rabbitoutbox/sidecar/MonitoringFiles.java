package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The alert rules and the Grafana dashboard that the project ships. */
final class MonitoringFiles {
    static final Path ALERTS = Path.of("monitoring/alerts.yml");
    static final Path GRAFANA = Path.of("monitoring/grafana.json");

    private MonitoringFiles() {}

    static void assertAllMetricsAreIn(String scrape) throws IOException {
        for (Path file : List.of(ALERTS, GRAFANA)) {
            assertThat(find("\\boutbox_\\w+", Files.readString(file)))
                    .isNotEmpty()
                    .isSubsetOf(find("(?m)^outbox_\\w+", scrape));
        }
    }

    static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .toList();
    }
}
