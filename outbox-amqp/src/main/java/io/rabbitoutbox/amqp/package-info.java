/** RabbitMQ over AMQP 0-9-1; start at {@link io.rabbitoutbox.amqp.Rabbit}. */
@NullMarked
package io.rabbitoutbox.amqp;

import org.jspecify.annotations.NullMarked;
