/** What Actuator and a failed start report. */
@NullMarked
package io.rabbitoutbox.spring.health;

import org.jspecify.annotations.NullMarked;
