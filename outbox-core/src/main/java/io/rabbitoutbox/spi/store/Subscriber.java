package io.rabbitoutbox.spi.store;

import java.time.Duration;

/** Whose inbox an id goes into, and for how long. */
public record Subscriber(String name, Duration retention) {}
