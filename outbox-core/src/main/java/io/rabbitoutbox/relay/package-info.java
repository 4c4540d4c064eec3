/** The {@link io.rabbitoutbox.relay.Relay}, which moves committed messages from the outbox to the broker. */
@NullMarked
package io.rabbitoutbox.relay;

import org.jspecify.annotations.NullMarked;
