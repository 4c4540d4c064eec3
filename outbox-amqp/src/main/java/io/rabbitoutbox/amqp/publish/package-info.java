/** Publishes with confirms, and gives each message an outcome. */
@NullMarked
package io.rabbitoutbox.amqp.publish;

import org.jspecify.annotations.NullMarked;
