/** The receiving side: {@link io.rabbitoutbox.subscription.Subscription}, its handlers, and the inbox alone. */
@NullMarked
package io.rabbitoutbox.subscription;

import org.jspecify.annotations.NullMarked;
