package io.rabbitoutbox.relay.publish;

import io.rabbitoutbox.runtime.MemoryBudget;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * How a relay treats messages that do not go through, and what it may keep in memory.
 *
 * @param discarding the exchanges whose returned messages are dropped
 */
public record PublishSettings(
        List<Duration> retryDelays, Set<String> discarding, int maxPayloadBytes, MemoryBudget memory) {}
