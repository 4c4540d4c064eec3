package io.rabbitoutbox.sidecar.web;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.sidecar.text.Json;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Reads the form with which an operator mends parked messages. */
final class Corrections {
    static final String PARAMETERS = "newExchange newRoutingKey contentType payloadBase64 setHeaders removeHeaders ";

    private Corrections() {}

    static Correction of(Query query) {
        Correction change = Correction.none();
        change = query.find("newExchange").map(change::withExchange).orElse(change);
        change = query.find("newRoutingKey").map(change::withRoutingKey).orElse(change);
        change = query.find("contentType").map(change::withContentType).orElse(change);
        change = query.find("payloadBase64")
                .map(Base64.getDecoder()::decode)
                .map(change::withPayload)
                .orElse(change);
        for (String name : query.list("removeHeaders")) {
            change = change.withoutHeader(name);
        }
        for (String line : query.find("setHeaders").orElse("").lines().toList()) {
            change = line.isBlank() ? change : withHeader(change, line);
        }
        return change;
    }

    /** A line is name=text, or name:=JSON for a value of another type. */
    private static Correction withHeader(Correction change, String line) {
        String[] parts = line.split("=", 2);
        String name = parts[0].replaceFirst(":$", "").strip();
        if (parts.length < 2 || name.isEmpty()) {
            throw new IllegalArgumentException(
                    "Write each header as name=text or name:=42, not " + Printable.quote(line));
        }
        return change.withHeader(name, parts[0].endsWith(":") ? json(parts[1]) : parts[1]);
    }

    private static @Nullable Object json(String text) {
        try {
            return Json.MAPPER
                    .readerFor(Object.class)
                    .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readValue(text);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(Printable.quote(text) + " is not JSON", e);
        }
    }
}
