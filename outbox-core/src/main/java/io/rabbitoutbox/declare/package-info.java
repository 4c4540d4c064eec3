/** Keeps exchanges, queues and bindings declared. */
@NullMarked
package io.rabbitoutbox.declare;

import org.jspecify.annotations.NullMarked;
