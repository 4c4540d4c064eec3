/** Makes other people's text safe to log, store and match. */
@NullMarked
package io.rabbitoutbox.text;

import org.jspecify.annotations.NullMarked;
