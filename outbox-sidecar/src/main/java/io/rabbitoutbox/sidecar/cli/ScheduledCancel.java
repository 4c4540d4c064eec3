package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.monitor.Schedule;
import io.rabbitoutbox.sidecar.cli.options.ActorOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "cancel", description = "Cancel scheduled messages, so that they are never published.")
final class ScheduledCancel implements Action {
    private record Result(List<String> cancelled, List<String> notScheduled, boolean dryRun) {}

    @Parameters(arity = "1..*", paramLabel = "MESSAGE_ID", description = "Message ids, as scheduled list shows them.")
    List<String> ids = new ArrayList<>();

    @Mixin
    ActorOptions who = new ActorOptions();

    @Option(names = "--dry-run", description = "Only say which could be cancelled.")
    boolean dryRun;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        Result result = new Result(new ArrayList<>(), new ArrayList<>(), dryRun);
        try (Connections outbox = call.connect()) {
            for (String id : new LinkedHashSet<>(ids)) {
                boolean cancelled = outbox.diagnostics.isScheduled(id)
                        && (dryRun || Schedule.of(outbox.store).by(who.actor()).cancel(id));
                (cancelled ? result.cancelled : result.notScheduled).add(id);
                if (!cancelled) {
                    call.err.println(Printable.quote(id)
                            + " is not scheduled: it is unknown, due already, or waits in the broker.");
                } else if (!json) {
                    call.out.println(Printable.quote(id) + (dryRun ? " would be cancelled." : " is cancelled."));
                }
            }
        }
        if (json) {
            call.out.println(Json.write(result));
        }
        return result.notScheduled.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
    }
}
