package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.cli.options.ShowOptions;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Show one parked message with its error, headers and payload.")
final class ParkedShow implements Action {
    @Parameters(paramLabel = "ID", description = "Its row number, as parked list shows it.")
    long id;

    @Option(names = "--original", description = "Show what this row held before it was mended.")
    boolean original;

    @Mixin
    ShowOptions showing = new ShowOptions();

    @Override
    public int execute(Invocation call) {
        try (Connections outbox = call.connect()) {
            if (original) {
                Message message = outbox.parking
                        .original(id)
                        .orElseThrow(() -> new OutboxException("No original is kept under the id " + id + "."));
                return showing.print(call.out, id, message);
            }
            ParkedMessage row = outbox.parking.list(ParkedFilter.ids(id), 1).stream()
                    .findFirst()
                    .orElseThrow(this::notParked);
            Message message = outbox.parking.message(id).orElseThrow(this::notParked);
            return showing.print(call.out, row, message, row.error(), () -> print(call.out, row));
        }
    }

    private OutboxException notParked() {
        return new OutboxException("No parked message has the id " + id + ".");
    }

    private static void print(PrintWriter out, ParkedMessage row) {
        Terminal.field(out, "id", row.id());
        Terminal.field(out, "cause", row.cause());
        Terminal.field(out, "parked", row.parkedAt());
        Terminal.field(out, "attempts", row.attempts());
        Terminal.field(out, "subscription", row.subscription());
        Terminal.field(out, "exchange", row.exchange());
        Terminal.field(out, "routing key", row.routingKey());
        Terminal.field(out, "message id", row.messageId());
        Terminal.field(
                out,
                "ordering key",
                row.holdsKey() ? row.orderingKey() + " (later messages of this key wait)" : row.orderingKey());
    }
}
