package io.rabbitoutbox.subscription;

/**
 * Handles a message with no transaction open, for slow calls to outside services. Its id is recorded after it returns,
 * so a crash or a concurrent duplicate can run it twice. Several threads call it at once.
 *
 * @param <T> the payload's type
 */
@FunctionalInterface
public interface ExternalHandler<T> {
    /**
     * Returning records the id, and throwing climbs the retry ladder.
     *
     * @throws PermanentFailure to park the message at once
     * @throws RetryLater to choose the delay
     */
    void handle(Delivery<T> delivery) throws Exception;
}
