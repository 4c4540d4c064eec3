package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.status.ParkedDetail;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Show one parked message with its error, headers and payload.")
final class ParkedShow implements Action {
    private static final int PREVIEW_BYTES = 16 << 10;

    @Parameters(paramLabel = "ID", description = "Its row number, as parked list shows it.")
    long id;

    @Option(
            names = "--payload-to",
            paramLabel = "FILE",
            description = "Also write the payload to a file, byte for byte.")
    @Nullable
    Path payloadTo;

    @Option(names = "--json", description = "Print JSON, with the whole payload.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        try (Connections outbox = call.connect()) {
            ParkedDetail detail = ParkedDetail.find(outbox.parking, id, json ? Integer.MAX_VALUE : PREVIEW_BYTES)
                    .orElseThrow(this::notParked);
            if (payloadTo != null) {
                Files.write(
                        payloadTo,
                        outbox.parking.message(id).orElseThrow(this::notParked).payload());
            }
            if (json) {
                call.out.println(Json.write(detail));
            } else {
                print(call.out, detail);
            }
            return Cli.DONE;
        } catch (IOException e) {
            throw new OutboxException(
                    "Cannot write " + payloadTo + " (" + e.getClass().getSimpleName() + ").", e);
        }
    }

    private OutboxException notParked() {
        return new OutboxException("No parked message has the id " + id + ".");
    }

    private static void print(PrintWriter out, ParkedDetail detail) {
        ParkedMessage row = detail.row();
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
        detail.properties().forEach((name, value) -> Terminal.field(out, name, value));
        block(out, "Error", row.error());
        block(
                out,
                "Headers",
                detail.headers().entrySet().stream()
                        .map(header -> Printable.line(header.getKey()) + ": " + Json.write(header.getValue()))
                        .collect(Collectors.joining("\n")));
        String text = detail.payloadText();
        block(
                out,
                "Payload, " + row.payloadBytes() + " bytes" + (text == null ? ", in Base64" : "")
                        + (row.payloadBytes() > PREVIEW_BYTES ? " (the start; --payload-to saves it all)" : ""),
                text == null ? detail.payloadBase64() : text);
    }

    private static void block(PrintWriter out, String title, String text) {
        out.println();
        out.println(title);
        out.println(Terminal.lines(text.isEmpty() ? "(none)" : text).indent(2).stripTrailing());
    }
}
