/** The runnable jar. It has no Java API. */
@NullMarked
package io.rabbitoutbox.sidecar;

import org.jspecify.annotations.NullMarked;
