package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.cli.options.ActorOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.cli.options.TargetOptions;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Pauses or resumes. Finding it that way already is no failure, so a script can repeat it. */
abstract class PauseChange implements Action {
    private record Result(@Nullable String subscription, boolean paused, boolean changed) {}

    @Command(name = "pause", description = "Stop a subscription or the relay in all instances, until it is resumed.")
    static final class Pause extends PauseChange {
        @Option(names = "--force", description = "Also a subscription that has not started yet.")
        boolean force;

        Pause() {
            super(true);
        }

        @Override
        boolean change(Control control, Optional<String> subscription) {
            return subscription
                    .map(force ? control::forcePause : control::pause)
                    .orElseGet(control::pauseRelay);
        }
    }

    @Command(name = "resume", description = "Let a paused subscription or relay go on.")
    static final class Resume extends PauseChange {
        Resume() {
            super(false);
        }

        @Override
        boolean change(Control control, Optional<String> subscription) {
            return subscription.map(control::resume).orElseGet(control::resumeRelay);
        }
    }

    @Mixin
    TargetOptions target = new TargetOptions();

    @Mixin
    ActorOptions who = new ActorOptions();

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    private final boolean pauses;

    PauseChange(boolean pauses) {
        this.pauses = pauses;
    }

    abstract boolean change(Control control, Optional<String> subscription);

    @Override
    public int execute(Invocation call) {
        Optional<String> subscription = target.subscription();
        try (Connections outbox = call.connect()) {
            boolean changed = change(outbox.control.by(who.actor()), subscription);
            String state = pauses
                    ? (changed ? " is paused." : " was paused already.")
                    : (changed ? " is resumed." : " was not paused.");
            call.out.println(
                    json
                            ? Json.write(new Result(subscription.orElse(null), pauses, changed))
                            : subscription
                                            .map(name -> "Subscription " + Printable.quote(name))
                                            .orElse("The relay")
                                    + state);
            return ExitCode.OK;
        }
    }
}
