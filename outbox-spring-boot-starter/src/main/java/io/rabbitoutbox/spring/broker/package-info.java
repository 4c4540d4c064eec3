/** The connection to RabbitMQ, from Boot's properties and the application's beans. */
@NullMarked
package io.rabbitoutbox.spring.broker;

import org.jspecify.annotations.NullMarked;
