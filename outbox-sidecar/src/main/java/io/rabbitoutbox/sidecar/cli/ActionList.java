package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.cli.options.ListOptions;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "actions", description = "List what operators have done, newest first.")
final class ActionList implements Action {
    @Mixin
    ListOptions listing = new ListOptions("No actions.");

    @Option(names = "--before", paramLabel = "ID", description = "Go on before this entry.")
    long before = Long.MAX_VALUE;

    @Override
    public int execute(Invocation call) {
        try (Connections outbox = call.connect()) {
            return listing.print(
                    call,
                    limit -> outbox.actions.list(before, limit),
                    List.of("ID", "TIME", "BY", "ACTION", "MESSAGES", "REASON", "SUBJECT"),
                    row -> Terminal.row(
                            row.id(), row.at(), row.actor(), row.kind(), row.messages(), row.reason(), row.subject()),
                    last -> "go on with --before " + last.id());
        }
    }
}
