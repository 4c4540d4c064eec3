package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.rabbitoutbox.sidecar.text.Json;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;

/** Requests over a bare socket, because the JDK's client will not set the header Host. */
record Http(String url) {
    record Answer(int status, String headers, String body) {}

    Answer get(String path, String... headers) throws IOException {
        return send("GET", path, headers);
    }

    Answer send(String method, String path, String... headers) throws IOException {
        URI server = URI.create(url);
        List<String> lines = new ArrayList<>(List.of(method + " " + path + " HTTP/1.1", "Connection: close"));
        lines.addAll(List.of(headers));
        if (lines.stream().noneMatch(line -> line.startsWith("Host:"))) {
            lines.add("Host: " + server.getAuthority());
        }
        try (Socket socket = new Socket(server.getHost(), server.getPort())) {
            socket.setSoTimeout(60_000);
            socket.getOutputStream().write((String.join("\r\n", lines) + "\r\n\r\n").getBytes(UTF_8));
            String[] parts = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
            return new Answer(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
        }
    }

    JsonNode json(String path) throws IOException {
        Answer answer = get(path);
        assertThat(answer.status).as(answer.body).isEqualTo(200);
        return Json.MAPPER.readTree(answer.body);
    }

    /** Asks as the page does, until the parked messages have all been counted. */
    JsonNode counted(String path) throws IOException {
        JsonNode answer = json(path);
        return answer.get("counting").asBoolean() ? counted(path) : answer;
    }

    Http awaitReady() {
        Site.eventually()
                .untilAsserted(() -> assertThat(get("/health/ready"))
                        .extracting(Answer::status, Answer::body)
                        .containsExactly(200, "ready\n"));
        return this;
    }

    void awaitNotReady(String cause) {
        Site.eventually().untilAsserted(() -> {
            Answer answer = get("/health/ready");
            assertThat(answer.body).contains(cause);
            assertThat(answer.status).isEqualTo(503);
        });
    }

    void awaitMetrics(String... lines) {
        Site.eventually()
                .untilAsserted(() -> assertThat(get("/metrics").body.lines()).contains(lines));
    }
}
