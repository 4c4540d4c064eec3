/** Publishes rows, one unconfirmed message for each key, and collects their outcomes. */
@NullMarked
package io.rabbitoutbox.relay.publish;

import org.jspecify.annotations.NullMarked;
