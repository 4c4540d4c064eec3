/** Creates and upgrades the tables, and checks their ids and safeguards. */
@NullMarked
package io.rabbitoutbox.jdbc.schema;

import org.jspecify.annotations.NullMarked;
