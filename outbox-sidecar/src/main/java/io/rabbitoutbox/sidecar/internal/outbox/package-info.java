/** One configured outbox: its connections, and what the command line and the dashboard show of it. */
@NullMarked
package io.rabbitoutbox.sidecar.internal.outbox;

import org.jspecify.annotations.NullMarked;
