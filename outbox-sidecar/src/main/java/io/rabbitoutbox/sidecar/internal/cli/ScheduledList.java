package io.rabbitoutbox.sidecar.internal.cli;

import io.rabbitoutbox.sidecar.internal.outbox.Connected;
import io.rabbitoutbox.sidecar.internal.outbox.Views;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "List scheduled messages, soonest first.")
final class ScheduledList implements Action {
    @Mixin
    Listing listing = new Listing();

    @Override
    public int execute(Invocation call) {
        try (Connected outbox = call.connect()) {
            return listing.print(
                    call,
                    limit -> outbox.monitor.scheduled(limit).stream()
                            .map(Views.Scheduled::of)
                            .toList(),
                    List.of("MESSAGE ID", "DUE", "EXCHANGE", "ROUTING KEY", "ORDERING KEY"),
                    row -> Terminal.row(
                            row.messageId(), row.deliverAt(), row.exchange(), row.routingKey(), row.orderingKey()),
                    last -> "raise --limit");
        }
    }
}
