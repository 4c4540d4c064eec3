package io.rabbitoutbox.spring;

import io.rabbitoutbox.subscription.Subscription;

/** A bean that sets what annotations and properties cannot, such as rules for exceptions. It has the last word. */
@FunctionalInterface
public interface SubscriptionCustomizer {
    /** Called for each subscription of {@link OutboxListener} methods, before it is built. */
    void customize(String name, Subscription.Builder subscription);
}
