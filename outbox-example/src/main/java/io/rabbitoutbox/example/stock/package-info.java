/** The stock service, written with plain JDBC. */
@NullMarked
package io.rabbitoutbox.example.stock;

import org.jspecify.annotations.NullMarked;
