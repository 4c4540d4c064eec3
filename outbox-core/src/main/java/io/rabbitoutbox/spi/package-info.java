/** What the ports of stores and of brokers share. Applications do not use it. */
@NullMarked
package io.rabbitoutbox.spi;

import org.jspecify.annotations.NullMarked;
