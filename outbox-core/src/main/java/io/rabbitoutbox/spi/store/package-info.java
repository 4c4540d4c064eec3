/** The ports that a database module implements. Applications do not use them. */
@NullMarked
package io.rabbitoutbox.spi.store;

import org.jspecify.annotations.NullMarked;
