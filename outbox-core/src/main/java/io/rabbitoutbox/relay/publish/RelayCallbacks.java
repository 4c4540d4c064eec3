package io.rabbitoutbox.relay.publish;

import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * What the work under one lease needs from its relay.
 *
 * @param wake asks for a step soon
 * @param published is told the exchange of each confirmed message
 * @param background runs reads that may be slow
 */
public record RelayCallbacks(
        BooleanSupplier leaseIsCurrent,
        Runnable leaseRefused,
        Runnable wake,
        Runnable redeclare,
        Consumer<String> published,
        Executor background) {}
