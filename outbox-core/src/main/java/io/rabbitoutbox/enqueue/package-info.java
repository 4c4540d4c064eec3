/** The first step of a message: it is checked and written in the caller's transaction. */
@NullMarked
package io.rabbitoutbox.enqueue;

import org.jspecify.annotations.NullMarked;
