package io.rabbitoutbox.sidecar.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.rabbitoutbox.sidecar.text.Json;
import java.io.IOException;
import java.io.UncheckedIOException;

/** An answer to a request. */
@SuppressWarnings("ArrayRecordComponent") // It is only carried to the socket.
record Response(int status, String contentType, byte[] body) {
    static final Response NOT_FOUND = text(404, "Not found.");

    private static final ObjectMapper MAPPER = Json.MAPPER
            .copy()
            .registerModule(new SimpleModule()
                    .addSerializer(Long.class, new ExactLong())
                    .addSerializer(long.class, new ExactLong()));

    static Response text(int status, String text) {
        return new Response(status, "text/plain; charset=utf-8", (text + "\n").getBytes(UTF_8));
    }

    static Response json(Object value) {
        try {
            return new Response(200, "application/json", MAPPER.writeValueAsBytes(value));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes as text what JavaScript would round, since a rounded id would name another message. */
    private static final class ExactLong extends JsonSerializer<Long> {
        private static final long LIMIT = 1L << 53;

        @Override
        public void serialize(Long value, JsonGenerator json, SerializerProvider provider) throws IOException {
            if (-LIMIT < value && value < LIMIT) {
                json.writeNumber(value);
            } else {
                json.writeString(value.toString());
            }
        }
    }
}
