/** Read-only views of an outbox for operators. Only the library implements these interfaces. */
@NullMarked
package io.rabbitoutbox.monitor;

import org.jspecify.annotations.NullMarked;
