/** The options that several commands share, and the settings that all of them take. */
@NullMarked
package io.rabbitoutbox.sidecar.cli.options;

import org.jspecify.annotations.NullMarked;
