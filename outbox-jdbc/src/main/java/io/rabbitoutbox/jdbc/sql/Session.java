package io.rabbitoutbox.jdbc.sql;

import org.jspecify.annotations.Nullable;

/**
 * What decides which tables a statement finds, and whether it may use them. A part that is null is left as it is.
 *
 * @param role as the database's statement for setting it takes it
 * @param place the search path on PostgreSQL, the database on MySQL and MariaDB, and the schema on H2
 */
public record Session(@Nullable String role, @Nullable String place) {}
