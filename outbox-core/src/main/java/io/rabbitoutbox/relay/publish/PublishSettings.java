package io.rabbitoutbox.relay.publish;

import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * How a relay treats messages that do not go through.
 *
 * @param discarding the exchanges whose returned messages are dropped
 */
public record PublishSettings(List<Duration> retryDelays, Set<String> discarding, int maxPayloadBytes) {}
