package io.rabbitoutbox.subscription;

import java.sql.Connection;
import java.util.List;

/**
 * Handles several messages in one transaction. Several threads call it at once.
 *
 * @param <T> the payloads' type
 */
@FunctionalInterface
public interface BatchHandler<T> {
    /**
     * Like {@link Handler#handle}, for a list that has no duplicates and is in the order of arrival. If it throws, it
     * is called again with smaller lists until the bad message fails alone, and only that one spends an attempt.
     * If it throws after its own SQL has committed, all of the list is parked, or held behind a parked message.
     */
    void handle(List<Delivery<T>> deliveries, Connection transaction) throws Exception;
}
