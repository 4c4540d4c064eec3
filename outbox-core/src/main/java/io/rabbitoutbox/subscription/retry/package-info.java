/** Where a failed message goes: the ladder, a hold or the parking table. */
@NullMarked
package io.rabbitoutbox.subscription.retry;

import org.jspecify.annotations.NullMarked;
