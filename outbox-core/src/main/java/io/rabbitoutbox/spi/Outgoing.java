package io.rabbitoutbox.spi;

import io.rabbitoutbox.Message;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A message on its way to the broker.
 *
 * @param rung the delay rung of its exchange that it goes to first, if any
 */
public record Outgoing(Message message, @Nullable Duration rung) {}
