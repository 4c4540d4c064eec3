package io.rabbitoutbox.sidecar.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.sidecar.text.Json;

/** An answer to a request. */
@SuppressWarnings("ArrayRecordComponent") // It is only carried to the socket.
record Response(int status, String contentType, byte[] body) {
    static Response text(int status, String text) {
        return new Response(status, "text/plain; charset=utf-8", (text + "\n").getBytes(UTF_8));
    }

    static Response json(Object value) {
        return new Response(200, "application/json", Json.write(value).getBytes(UTF_8));
    }
}
