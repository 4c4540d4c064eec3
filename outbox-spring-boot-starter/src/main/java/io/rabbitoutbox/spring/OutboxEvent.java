package io.rabbitoutbox.spring;

import io.rabbitoutbox.MessageType;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks the {@code @Bean} method of a {@link MessageType}, so that each application event of its payload class is enqueued
 * in the transaction that publishes it. That includes an aggregate's {@code @DomainEvents}. Publishing one without a
 * transaction throws, as {@link OutboxTemplate} does.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface OutboxEvent {}
