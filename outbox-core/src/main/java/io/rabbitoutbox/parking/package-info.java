/** The parking table: messages that wait for an operator, and what an operator can do with them. */
@NullMarked
package io.rabbitoutbox.parking;

import org.jspecify.annotations.NullMarked;
