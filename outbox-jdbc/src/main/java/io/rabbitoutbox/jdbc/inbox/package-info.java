/** The receiving side: a handler's transaction, the inbox, holds, and parking a received message. */
@NullMarked
package io.rabbitoutbox.jdbc.inbox;

import org.jspecify.annotations.NullMarked;
