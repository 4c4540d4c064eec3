/** Runs a Spring Boot test on the kit. */
@NullMarked
package io.rabbitoutbox.testkit.spring;

import org.jspecify.annotations.NullMarked;
