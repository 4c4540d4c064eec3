/** Messages, and the {@link io.rabbitoutbox.Outbox} that writes them in the caller's transaction. */
@NullMarked
package io.rabbitoutbox;

import org.jspecify.annotations.NullMarked;
