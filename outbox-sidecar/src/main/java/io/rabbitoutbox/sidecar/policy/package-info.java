/** Finds harmful policies and missing bindings through the management API. */
@NullMarked
package io.rabbitoutbox.sidecar.policy;

import org.jspecify.annotations.NullMarked;
