/** A message as the columns that the outbox, hold and parking tables share. */
@NullMarked
package io.rabbitoutbox.jdbc.message;

import org.jspecify.annotations.NullMarked;
