/** The commands. */
@NullMarked
package io.rabbitoutbox.sidecar.cli;

import org.jspecify.annotations.NullMarked;
