package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sidecar.cli.options.FilterOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.cli.options.ListOptions;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List parked messages, oldest first.")
final class ParkedList implements Action {
    @Mixin
    FilterOptions selection = new FilterOptions();

    @Mixin
    ListOptions listing = new ListOptions();

    @Option(names = "--after", paramLabel = "ID", description = "Go on after this row number.")
    long after;

    @Option(names = "--group", description = "Count them by cause and error instead, largest group first.")
    boolean group;

    @Override
    public int execute(Invocation call) {
        ParkedFilter filter = selection.filter();
        if (group && after != 0) {
            throw new IllegalArgumentException("--after does not go with --group.");
        }
        try (Connections outbox = call.connect()) {
            return group ? groups(call, outbox.parking, filter) : rows(call, outbox.parking, filter);
        }
    }

    private int rows(Invocation call, Parking parking, ParkedFilter filter) {
        return listing.print(
                call,
                limit -> parking.list(filter, after, limit),
                List.of("ID", "PARKED", "CAUSE", "SUBSCRIPTION", "EXCHANGE", "ROUTING KEY", "MESSAGE ID", "ERROR"),
                row -> Terminal.row(
                        row.id(),
                        row.parkedAt(),
                        row.cause(),
                        row.subscription(),
                        row.exchange(),
                        row.routingKey(),
                        row.messageId(),
                        Terminal.firstLine(row.error())),
                last -> "go on with --after " + last.id());
    }

    private int groups(Invocation call, Parking parking, ParkedFilter filter) {
        return listing.print(
                call,
                limit -> parking.groups(filter, limit),
                List.of("COUNT", "LAST PARKED", "CAUSE", "SUBSCRIPTION", "EXCHANGE", "ERROR"),
                row -> Terminal.row(
                        row.count(),
                        row.lastParkedAt(),
                        row.cause(),
                        row.subscription(),
                        row.exchange(),
                        row.example()),
                last -> "raise --limit, or filter");
    }
}
