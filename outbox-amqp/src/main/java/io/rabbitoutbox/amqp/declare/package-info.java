/** Declares exchanges, queues and bindings, and checks that they are still there. */
@NullMarked
package io.rabbitoutbox.amqp.declare;

import org.jspecify.annotations.NullMarked;
