/** The handler's transaction: claim the id, call the handler, commit, and act on the result. */
@NullMarked
package io.rabbitoutbox.subscription.handle;

import org.jspecify.annotations.NullMarked;
