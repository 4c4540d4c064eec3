/** The scheduler, the loops on it, back-off and health. It knows nothing of messages. */
@NullMarked
package io.rabbitoutbox.runtime;

import org.jspecify.annotations.NullMarked;
