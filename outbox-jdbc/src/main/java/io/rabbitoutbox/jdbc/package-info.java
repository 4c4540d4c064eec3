/**
 * The tables on PostgreSQL, MySQL, MariaDB and H2; start at {@link io.rabbitoutbox.jdbc.JdbcStore}.
 *
 * <p>The statements are in the .sql resources of the package {@code sql}, and Jdbi runs them. Plain JDBC runs those in a
 * caller's or a handler's transaction, whose SQLException must come through, and the relay's polls, which must be cheap.
 */
@NullMarked
package io.rabbitoutbox.jdbc;

import org.jspecify.annotations.NullMarked;
