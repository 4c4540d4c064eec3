/** The JSON codec for applications that have Jackson 3, which the library does not bring along. */
@NullMarked
package io.rabbitoutbox.jackson3;

import org.jspecify.annotations.NullMarked;
