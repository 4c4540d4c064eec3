/** Finds the rows that are next: fresh ones, those that commit late, and scheduled ones that are due. */
@NullMarked
package io.rabbitoutbox.relay.scan;

import org.jspecify.annotations.NullMarked;
