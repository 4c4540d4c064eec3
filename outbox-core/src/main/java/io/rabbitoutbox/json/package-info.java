/** Refuses JSON that does not fit its type. */
@NullMarked
package io.rabbitoutbox.json;

import org.jspecify.annotations.NullMarked;
