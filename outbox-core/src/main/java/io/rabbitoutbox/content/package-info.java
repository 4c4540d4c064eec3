/** Compression and charsets, as other clients declare them. */
@NullMarked
package io.rabbitoutbox.content;

import org.jspecify.annotations.NullMarked;
