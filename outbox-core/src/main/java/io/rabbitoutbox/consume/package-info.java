/** The consumers that subscriptions and relays keep open, and the collector of dead and captured messages. */
@NullMarked
package io.rabbitoutbox.consume;

import org.jspecify.annotations.NullMarked;
