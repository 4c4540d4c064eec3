/** The sending side: enqueue, and the statements of the relay and its leases. */
@NullMarked
package io.rabbitoutbox.jdbc.outbox;

import org.jspecify.annotations.NullMarked;
