/** Checks settings, names and headers, and reports all mistakes at once. */
@NullMarked
package io.rabbitoutbox.validation;

import org.jspecify.annotations.NullMarked;
