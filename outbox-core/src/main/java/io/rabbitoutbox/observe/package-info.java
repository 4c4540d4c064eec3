/** Meters and traces. */
@NullMarked
package io.rabbitoutbox.observe;

import org.jspecify.annotations.NullMarked;
