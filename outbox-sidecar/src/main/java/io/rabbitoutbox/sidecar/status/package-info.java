/** The connections of an outbox, and what its tables and queues hold. */
@NullMarked
package io.rabbitoutbox.sidecar.status;

import org.jspecify.annotations.NullMarked;
