/** The ports that a broker module implements. Applications do not use them. */
@NullMarked
package io.rabbitoutbox.spi.broker;

import org.jspecify.annotations.NullMarked;
