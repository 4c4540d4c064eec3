/** What the order service and the stock service agree on. */
@NullMarked
package io.rabbitoutbox.example.contract;

import org.jspecify.annotations.NullMarked;
