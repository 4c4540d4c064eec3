/** What operators call: the parking table, monitoring and diagnostics. */
@NullMarked
package io.rabbitoutbox.jdbc.admin;

import org.jspecify.annotations.NullMarked;
