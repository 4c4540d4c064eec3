/** What differs between the versions of RabbitMQ, and the workarounds for the older ones. */
@NullMarked
package io.rabbitoutbox.amqp.versions;

import org.jspecify.annotations.NullMarked;
