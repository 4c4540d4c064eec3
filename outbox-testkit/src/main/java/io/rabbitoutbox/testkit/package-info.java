/** {@link io.rabbitoutbox.testkit.OutboxTestKit}, for testing a service with no broker and no sleeps. */
@NullMarked
package io.rabbitoutbox.testkit;

import org.jspecify.annotations.NullMarked;
