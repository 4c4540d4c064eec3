/** The outbox, its relay and its subscriptions as beans of a Spring Boot application. */
@NullMarked
package io.rabbitoutbox.spring;

import org.jspecify.annotations.NullMarked;
