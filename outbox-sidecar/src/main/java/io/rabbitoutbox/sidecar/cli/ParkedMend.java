package io.rabbitoutbox.sidecar.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.parking.Replayed;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "mend", description = "Replay parked messages with a corrected payload, headers or destination.")
final class ParkedMend extends ParkedChange {
    @Option(names = "--set-payload", paramLabel = "FILE", description = "Give one message this file as its payload.")
    @Nullable
    Path payload;

    @Option(
            names = "--replace",
            arity = "2",
            paramLabel = "OLD NEW",
            hideParamSyntax = true,
            description = "Replace a text wherever it is in a payload.")
    List<String> replacements = new ArrayList<>();

    @Option(names = "--set-content-type", paramLabel = "TYPE", description = "Set the content type.")
    @Nullable
    String contentType;

    @Option(names = "--set-header", paramLabel = "NAME=TEXT", description = "Add or replace a header.")
    Map<String, String> headers = new LinkedHashMap<>();

    @Option(names = "--remove-header", paramLabel = "NAME", description = "Remove a header.")
    List<String> removedHeaders = new ArrayList<>();

    @Option(names = "--set-exchange", paramLabel = "NAME", description = "Set the exchange.")
    @Nullable
    String exchange;

    @Option(names = "--set-routing-key", paramLabel = "KEY", description = "Set the routing key.")
    @Nullable
    String routingKey;

    @Option(names = "--force", description = FORCE_HELP)
    boolean force;

    private Correction correction = Correction.none();

    ParkedMend() {
        super("mended");
    }

    @Override
    public int execute(Invocation call) {
        if (payload != null) {
            if (selection.ids.size() != 1) {
                throw new IllegalArgumentException("--set-payload takes exactly one id. For a group, use --replace.");
            }
            correction = correction.withPayload(read(payload));
        }
        for (int i = 0; i < replacements.size(); i += 2) {
            replace(replacements.get(i), replacements.get(i + 1));
        }
        removedHeaders.forEach(name -> correction = correction.withoutHeader(name));
        headers.forEach((name, value) -> correction = correction.withHeader(name, value));
        correction = contentType == null ? correction : correction.withContentType(contentType);
        correction = exchange == null ? correction : correction.withExchange(exchange);
        correction = routingKey == null ? correction : correction.withRoutingKey(routingKey);
        if (correction.isEmpty()) {
            throw new IllegalArgumentException("Say what to change, such as with --set-payload or --set-routing-key.");
        }
        return super.execute(call);
    }

    @Override
    Result change(Parking parking, ParkedFilter filter) {
        Replayed replayed = force ? parking.forceReplay(filter, correction) : parking.replay(filter, correction);
        return new Result(replayed.count(), replayed.tooOld());
    }

    /** Latin-1 has a character for each byte, so the rest of a payload stays as it is, text or not. */
    private void replace(String old, String with) {
        if (old.isEmpty()) {
            throw new IllegalArgumentException("The text that --replace looks for is empty.");
        }
        String from = new String(old.getBytes(UTF_8), ISO_8859_1);
        String to = new String(with.getBytes(UTF_8), ISO_8859_1);
        correction = correction.withPayloadFrom(
                bytes -> new String(bytes, ISO_8859_1).replace(from, to).getBytes(ISO_8859_1));
    }

    private static byte[] read(Path file) {
        try {
            return Files.readAllBytes(file);
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "Cannot read " + file + " (" + e.getClass().getSimpleName() + ").", e);
        }
    }
}
