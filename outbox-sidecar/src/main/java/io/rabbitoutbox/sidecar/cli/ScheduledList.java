package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.cli.options.ListOptions;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "list", description = "List scheduled messages, soonest first.")
final class ScheduledList implements Action {
    @Mixin
    ListOptions listing = new ListOptions();

    @Override
    public int execute(Invocation call) {
        try (Connections outbox = call.connect()) {
            return listing.print(
                    call,
                    limit -> outbox.monitor.scheduled(limit),
                    List.of("MESSAGE ID", "DUE", "EXCHANGE", "ROUTING KEY", "ORDERING KEY"),
                    row -> Terminal.row(
                            row.messageId(), row.deliverAt(), row.exchange(), row.routingKey(), row.orderingKey()),
                    last -> "raise --limit");
        }
    }
}
