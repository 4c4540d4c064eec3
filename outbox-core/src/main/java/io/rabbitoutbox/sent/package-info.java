/** The messages that a store keeps after they were sent, and sending them again. */
@NullMarked
package io.rabbitoutbox.sent;

import org.jspecify.annotations.NullMarked;
