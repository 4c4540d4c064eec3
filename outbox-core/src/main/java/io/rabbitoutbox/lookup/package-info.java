/** What happened to a message, from the tables of one or more outboxes. */
@NullMarked
package io.rabbitoutbox.lookup;

import org.jspecify.annotations.NullMarked;
