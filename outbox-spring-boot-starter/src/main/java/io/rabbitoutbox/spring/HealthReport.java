package io.rabbitoutbox.spring;

import io.rabbitoutbox.Health;
import java.util.Map;
import java.util.TreeMap;

/** What both versions of Actuator are told. */
record HealthReport(String status, Map<String, String> details) {
    static final String BEAN = "outboxHealthIndicator";
    static final String ENABLED = "${management.health.outbox.enabled:${management.health.defaults.enabled:true}}";

    static HealthReport of(OutboxRuntime runtime) {
        Map<String, Health> parts = runtime.health();
        Map<String, String> details = new TreeMap<>();
        parts.forEach((name, health) -> details.put(name, health.toString()));
        return new HealthReport(parts.values().stream().allMatch(Health::isUp) ? "UP" : "DOWN", details);
    }
}
