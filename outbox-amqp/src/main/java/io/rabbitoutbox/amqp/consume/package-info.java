/** Consumes a queue, and acknowledges its deliveries. */
@NullMarked
package io.rabbitoutbox.amqp.consume;

import org.jspecify.annotations.NullMarked;
