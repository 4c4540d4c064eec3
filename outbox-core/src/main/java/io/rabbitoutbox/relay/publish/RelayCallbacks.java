package io.rabbitoutbox.relay.publish;

import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.store.Lease;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the relay's loop and its sessions need from the rest of the relay.
 *
 * @param lease gives null while the relay owns no partition
 * @param wake asks for a step soon
 * @param redeclare is told that an exchange or a binding may be missing
 * @param published is told the exchange of each confirmed message
 * @param background runs reads that may be slow
 */
public record RelayCallbacks(
        Supplier<@Nullable Lease> lease,
        BooleanSupplier paused,
        Runnable leaseRefused,
        Supplier<Publisher> publishers,
        Runnable wake,
        Runnable redeclare,
        Consumer<String> published,
        Executor background) {}
