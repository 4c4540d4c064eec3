package io.rabbitoutbox.spring.health;

import io.rabbitoutbox.Health;
import java.util.Map;
import java.util.TreeMap;

/** The status and details that the health indicators of Boot 3 and Boot 4 report. */
public record HealthReport(String status, Map<String, String> details) {
    static final String BEAN = "outboxHealthIndicator";
    static final String ENABLED = "${management.health.outbox.enabled:${management.health.defaults.enabled:true}}";

    /** What is reported on. */
    public interface Source {
        /** The health of each part, by its name. */
        Map<String, Health> health();
    }

    public static HealthReport of(Source runtime) {
        Map<String, Health> parts = runtime.health();
        Map<String, String> details = new TreeMap<>();
        parts.forEach((name, health) -> details.put(
                name,
                Health.of(health.failures().stream().map(Advice::of).toList())
                        .withWarnings(health.warnings())
                        .withPaused(health.isPaused())
                        .toString()));
        // Actuator leaves a status that it does not know out of the application's, and answers it with 200.
        String whenUp = parts.values().stream().anyMatch(Health::isPaused) ? "PAUSED" : "UP";
        return new HealthReport(parts.values().stream().allMatch(Health::isUp) ? whenUp : "DOWN", details);
    }
}
