/**
 * The tables on PostgreSQL, MySQL, MariaDB and H2; start at {@link io.rabbitoutbox.jdbc.JdbcStore}.
 *
 * <p>Statements on the library's own connections go through Jdbi. Those in a caller's or a handler's transaction use
 * plain JDBC, which leaves the connection's state alone and lets its SQLException through.
 */
@NullMarked
package io.rabbitoutbox.jdbc;

import org.jspecify.annotations.NullMarked;
