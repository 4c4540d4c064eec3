/** The ports that a database module and a broker module implement. Applications do not use them. */
@NullMarked
package io.rabbitoutbox.spi;

import org.jspecify.annotations.NullMarked;
