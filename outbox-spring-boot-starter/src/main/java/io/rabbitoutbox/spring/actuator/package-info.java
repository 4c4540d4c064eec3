/** Actuator's endpoint {@code outbox}, which is the same on Boot 3 and Boot 4. */
@NullMarked
package io.rabbitoutbox.spring.actuator;

import org.jspecify.annotations.NullMarked;
