/** From a delivery to a worker: the message's id, key and handler, and the order within a key. */
@NullMarked
package io.rabbitoutbox.subscription.receive;

import org.jspecify.annotations.NullMarked;
