package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.Message;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the instances of an ordered subscription must agree on. */
public interface OrderStore {
    /**
     * The prefetch count that all consumers of a queue use.
     *
     * @param version changes whenever a consumer is noted or the count changes
     */
    record SharedPrefetch(int count, long version) {}

    /** The queue's count, which is recorded as the given one if it has none yet. */
    SharedPrefetch prefetch(String queue, int initial);

    /** Notes that a consumer has been opened with this count or is receiving, and says whether that is still the queue's. */
    boolean noteConsumer(String queue, int count);

    /** Changes the count if the version is still the given one, and says whether it was. */
    boolean changePrefetch(String queue, long version, int count);

    /** Whether the first message of some hold gets another key than the hold's. It looks at a bounded number. */
    boolean holdsOtherKeys(Subscriber subscriber, Function<Message, @Nullable String> keyOf);
}
