/** What keeps running for an outbox: its relay, its readings and its metrics. */
@NullMarked
package io.rabbitoutbox.sidecar.worker;

import org.jspecify.annotations.NullMarked;
