/** The commands. */
@NullMarked
package io.rabbitoutbox.sidecar.internal.cli;

import org.jspecify.annotations.NullMarked;
