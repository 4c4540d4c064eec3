/** Reads flags, environment and the YAML file into checked settings. */
@NullMarked
package io.rabbitoutbox.sidecar.config;

import org.jspecify.annotations.NullMarked;
