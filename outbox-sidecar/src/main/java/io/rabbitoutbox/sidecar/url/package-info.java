/** Reads the URLs of servers, and opens database connections by them. */
@NullMarked
package io.rabbitoutbox.sidecar.url;

import org.jspecify.annotations.NullMarked;
