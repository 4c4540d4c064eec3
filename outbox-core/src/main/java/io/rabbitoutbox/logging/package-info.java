/** Helps tools to print messages and failures safely. */
@NullMarked
package io.rabbitoutbox.logging;

import org.jspecify.annotations.NullMarked;
