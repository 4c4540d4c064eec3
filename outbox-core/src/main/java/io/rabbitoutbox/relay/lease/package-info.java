/** Decides which relay works on which partition. */
@NullMarked
package io.rabbitoutbox.relay.lease;

import org.jspecify.annotations.NullMarked;
