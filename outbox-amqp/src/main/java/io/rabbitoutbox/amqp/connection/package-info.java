/** Opens connections and channels, and reads the broker's errors. */
@NullMarked
package io.rabbitoutbox.amqp.connection;

import org.jspecify.annotations.NullMarked;
