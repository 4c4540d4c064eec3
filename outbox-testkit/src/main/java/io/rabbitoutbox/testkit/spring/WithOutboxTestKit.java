package io.rabbitoutbox.testkit.spring;

import io.rabbitoutbox.testkit.OutboxTestKit;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestExecutionListeners;

/**
 * Runs the application of a {@code @SpringBootTest} on an {@link OutboxTestKit} in place of RabbitMQ. The kit is a bean, and
 * is {@linkplain OutboxTestKit#reset reset} before each test, which empties the outbox's tables.
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Import(KitBeans.class)
@TestExecutionListeners(listeners = KitReset.class, mergeMode = TestExecutionListeners.MergeMode.MERGE_WITH_DEFAULTS)
@SuppressWarnings("exports") // Only Spring reads these two annotations.
public @interface WithOutboxTestKit {}
