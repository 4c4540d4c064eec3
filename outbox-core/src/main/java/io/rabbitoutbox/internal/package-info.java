/** Shared by the library's own modules. Not API. */
@NullMarked
package io.rabbitoutbox.internal;

import org.jspecify.annotations.NullMarked;
