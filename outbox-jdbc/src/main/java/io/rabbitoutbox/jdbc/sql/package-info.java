/** Connections, the named statements of the .sql resources, and what differs between databases. */
@NullMarked
package io.rabbitoutbox.jdbc.sql;

import org.jspecify.annotations.NullMarked;
