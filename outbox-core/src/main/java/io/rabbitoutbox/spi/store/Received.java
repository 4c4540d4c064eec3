package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.Message;
import org.jspecify.annotations.Nullable;

/**
 * A message as a subscription knows it.
 *
 * @param id its own or the extracted id, null if it has no usable one
 * @param key the key that orders it, null unless the subscription is ordered
 */
public record Received(
        Message message, @Nullable String id, @Nullable String key) {}
