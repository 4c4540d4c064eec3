package io.rabbitoutbox.spring;

import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.subscription.ExternalHandler;
import io.rabbitoutbox.subscription.Subscription;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean's method a handler of a {@link Subscription}. It runs in the transaction that records the message's id,
 * which its repositories, {@code @Transactional} calls and {@link OutboxTemplate} join. Any exception, checked or not,
 * rolls that back and climbs the retry ladder.
 *
 * <p>The method returns void and has one parameter: {@code T}, {@code Delivery<T>}, or {@code List<Delivery<T>>} for
 * batches. The {@code MessageType<T>} bean says where its messages come from and how they are decoded. If {@code T} is
 * sealed and has no such bean, the method takes those of all its subtypes.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface OutboxListener {
    /**
     * The subscription's name, which keys its inbox and names its queue, so it must stay the same. Methods with the
     * same name share one subscription. It may hold property placeholders.
     */
    String value();

    /** The names of the {@link MessageType}s to handle, where several have the same payload class. */
    String[] types() default {};

    /** Handles the messages of each ordering key in order, also through retries. The methods of one subscription must agree. */
    boolean ordered() default false;

    /**
     * Whether a message without a {@code message_id} is parked. If false, it is handled, but its duplicates are too.
     * The methods of one subscription must agree.
     */
    boolean requireId() default true;

    /** Runs the method with no transaction open, as an {@link ExternalHandler}. */
    boolean external() default false;
}
