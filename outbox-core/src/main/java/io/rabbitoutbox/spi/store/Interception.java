package io.rabbitoutbox.spi.store;

import io.micrometer.observation.ObservationRegistry;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.Message;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * What the application has put around a store's enqueues and handlers.
 *
 * @param interceptors the outermost first
 * @param passedHeaders the headers that pass from a handled message to those that its transaction enqueues
 */
public record Interception(
        ObservationRegistry observations, List<Interceptor> interceptors, Set<String> passedHeaders) {
    /** Whether two messages may share a transaction, which has one value for each passed header. */
    public boolean agree(Message one, Message other) {
        return passedHeaders.stream()
                .allMatch(name -> Objects.deepEquals(
                        one.headers().get(name), other.headers().get(name)));
    }
}
