/** Read-only views of an outbox for operators. */
@NullMarked
package io.rabbitoutbox.monitor;

import org.jspecify.annotations.NullMarked;
