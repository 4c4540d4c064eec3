/** Joins Spring's transactions, and runs those of handlers. */
@NullMarked
package io.rabbitoutbox.spring.transaction;

import org.jspecify.annotations.NullMarked;
