package io.rabbitoutbox.spi.broker;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.Source;
import java.util.List;

/** What operators do to a broker's queues. It comes from {@link io.rabbitoutbox.Broker#port}, and its methods block. */
public interface QueueAdmin {
    /**
     * Publishes copies of deliveries straight to a queue, in order. A subscription reads each as the original, with its
     * count of failures. This returns only if the broker has confirmed them all.
     */
    void copy(List<Incoming> deliveries, Source to);

    /** Like {@link #copy}, for messages that get no header of the library, and so lose their destination. */
    void publish(List<Message> messages, String queue);

    /** Removes a binding of a queue, if it exists. */
    void unbind(String queue, Layout.Bound binding);

    /** Deletes a queue, if it exists, with whatever it holds. Quorum queues cannot make that depend on being empty. */
    void delete(Source queue);
}
