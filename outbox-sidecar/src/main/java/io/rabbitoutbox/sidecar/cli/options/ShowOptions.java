package io.rabbitoutbox.sidecar.cli.options;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.status.MessageDetail;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The options of the commands that show one whole message, and their output. */
public final class ShowOptions {
    private static final int PREVIEW_BYTES = 16 << 10;

    private record Names(
            long id,
            String exchange,
            String routingKey,
            @Nullable String messageId,
            @Nullable String orderingKey) {}

    @Option(
            names = "--payload-to",
            paramLabel = "FILE",
            description = "Also write the payload to a file, byte for byte.")
    @Nullable
    Path payloadTo;

    @Option(names = "--json", description = "Print JSON, with the whole payload.")
    public boolean json;

    /** For a message whose row has no more to say than its number. */
    public int print(PrintWriter out, long id, Message message) {
        Names names = new Names(id, message.exchange(), message.routingKey(), message.id(), message.orderingKey());
        return print(out, names, message, null, () -> {
            Terminal.field(out, "id", id);
            Terminal.field(out, "exchange", names.exchange);
            Terminal.field(out, "routing key", names.routingKey);
            Terminal.field(out, "message id", names.messageId);
            Terminal.field(out, "ordering key", names.orderingKey);
        });
    }

    /** The row goes into JSON as it is, and as text through the given printer. */
    public int print(PrintWriter out, Object row, Message message, @Nullable String error, Runnable printRow) {
        if (payloadTo != null) {
            try {
                Files.write(payloadTo, message.payload());
            } catch (IOException e) {
                throw new OutboxException(
                        "Cannot write " + payloadTo + " (" + e.getClass().getSimpleName() + ").", e);
            }
        }
        MessageDetail detail = MessageDetail.of(row, message, json ? Integer.MAX_VALUE : PREVIEW_BYTES);
        if (json) {
            out.println(Json.write(detail));
            return ExitCode.OK;
        }
        printRow.run();
        detail.properties().forEach((name, value) -> Terminal.field(out, name, value));
        if (error != null) {
            block(out, "Error", error);
        }
        block(
                out,
                "Headers",
                detail.headers().entrySet().stream()
                        .map(header -> Printable.line(header.getKey()) + ": " + Json.write(header.getValue()))
                        .collect(Collectors.joining("\n")));
        String text = detail.payloadText();
        int bytes = message.payload().length;
        block(
                out,
                "Payload, " + bytes + " bytes" + (text == null ? ", in Base64" : "")
                        + (bytes > PREVIEW_BYTES ? " (the start; --payload-to saves it all)" : ""),
                text == null ? detail.payloadBase64() : text);
        return ExitCode.OK;
    }

    private static void block(PrintWriter out, String title, String text) {
        out.println();
        out.println(title);
        out.println(Terminal.lines(text.isEmpty() ? "(none)" : text).indent(2).stripTrailing());
    }
}
