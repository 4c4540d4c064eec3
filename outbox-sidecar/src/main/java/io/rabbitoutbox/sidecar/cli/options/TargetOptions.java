package io.rabbitoutbox.sidecar.cli.options;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Chooses a subscription or the relay. */
public final class TargetOptions {
    @Parameters(
            arity = "0..1",
            paramLabel = "SUBSCRIPTION",
            description = "A name, as the subscriptions command shows it.")
    @Nullable
    String name;

    @Option(names = "--relay", description = "The outbox's relays, instead of a subscription.")
    boolean relay;

    /** Nothing for the relay. */
    public Optional<String> subscription() {
        if (relay == (name != null)) {
            throw new IllegalArgumentException("Give either a subscription's name or --relay.");
        }
        return Optional.ofNullable(name);
    }
}
