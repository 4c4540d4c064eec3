package io.rabbitoutbox.monitor;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A part of a long list.
 *
 * @param next the position to ask for to get the following part, or null at the end
 */
public record Page<T>(List<T> items, @Nullable String next) {}
