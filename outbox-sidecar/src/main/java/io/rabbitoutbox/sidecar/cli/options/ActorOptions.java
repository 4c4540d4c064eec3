package io.rabbitoutbox.sidecar.cli.options;

import io.rabbitoutbox.actions.Actor;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command whose work goes into the log of actions. */
public final class ActorOptions {
    @Option(
            names = "--by",
            paramLabel = "NAME",
            description = "Who acts, for the log. The default is the system's user.")
    @Nullable
    String name;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why, for the log.")
    @Nullable
    String reason;

    public Actor actor() {
        return (name == null ? Actor.systemUser() : Actor.named(name)).because(reason);
    }
}
