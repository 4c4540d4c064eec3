/** Rows that wait: for a retry, for a full queue, or behind a parked message. */
@NullMarked
package io.rabbitoutbox.relay.hold;

import org.jspecify.annotations.NullMarked;
