/** Converts between the library's messages and AMQP's properties and headers. */
@NullMarked
package io.rabbitoutbox.amqp.message;

import org.jspecify.annotations.NullMarked;
