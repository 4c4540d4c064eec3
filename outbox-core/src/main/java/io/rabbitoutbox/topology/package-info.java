/** Descriptions of the exchanges and queues that relays and subscriptions declare. */
@NullMarked
package io.rabbitoutbox.topology;

import org.jspecify.annotations.NullMarked;
