/** The tables that remember: operators' actions, failures, mended originals and sent messages. */
@NullMarked
package io.rabbitoutbox.jdbc.history;

import org.jspecify.annotations.NullMarked;
