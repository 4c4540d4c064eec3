/** Pauses, and the record of subscriptions. */
@NullMarked
package io.rabbitoutbox.jdbc.control;

import org.jspecify.annotations.NullMarked;
