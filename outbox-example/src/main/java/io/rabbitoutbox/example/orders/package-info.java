/** The order service, written with Jdbi. */
@NullMarked
package io.rabbitoutbox.example.orders;

import org.jspecify.annotations.NullMarked;
