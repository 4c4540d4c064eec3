/** Pausing, retrying now and retiring, and what is known of subscriptions. Only the library implements these interfaces. */
@NullMarked
package io.rabbitoutbox.control;

import org.jspecify.annotations.NullMarked;
