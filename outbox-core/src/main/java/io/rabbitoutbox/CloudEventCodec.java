package io.rabbitoutbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import io.rabbitoutbox.content.ContentLabels;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Writes what another codec encodes as the data of a CloudEvent, and gives it the data of one to read. */
record CloudEventCodec<T>(Codec<T> data, String source, boolean structured) implements Codec<T> {
    /** Every version of the AMQP binding allows this one. */
    private static final String PREFIX = "cloudEvents:";

    @Override
    public String contentType() {
        return data.contentType();
    }

    @Override
    public @Nullable Class<T> payloadClass() {
        return data.payloadClass();
    }

    @Override
    public byte[] encode(T payload) throws IOException {
        return data.encode(payload);
    }

    @Override
    public T decode(byte[] bytes) throws IOException {
        return data.decode(bytes);
    }

    @Override
    public T read(Body body) throws IOException {
        return data.read(CloudEvent.dataOf(body));
    }

    @Override
    public Message write(T payload, Message empty) throws IOException {
        Message plain = data.write(payload, empty);
        Map<String, String> attributes = new LinkedHashMap<>();
        attributes.put("specversion", "1.0");
        attributes.put("source", source);
        attributes.put("type", requireNonNull(empty.type()));
        attributes.put("time", Instant.now().toString());
        Message event = plain;
        BiFunction<Message, String, Message> copyId;
        if (structured) {
            event = event.withContentType(CloudEvent.CONTENT_TYPE).withContentEncoding(null);
            copyId = (message, id) -> message.withPayload(envelope(id, attributes, plain));
        } else {
            for (Map.Entry<String, String> attribute : attributes.entrySet()) {
                event = event.withHeader(PREFIX + attribute.getKey(), attribute.getValue());
            }
            copyId = (message, id) -> message.withHeader(PREFIX + "id", id);
        }
        // The event is whole from the start, and takes on the message's id once there is one.
        return copyId.apply(
                        event, requireNonNullElse(event.id(), UUID.randomUUID().toString()))
                .whenGivenId(copyId);
    }

    private static byte[] envelope(String id, Map<String, String> attributes, Message plain) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        String type = requireNonNullElse(plain.contentType(), "application/octet-stream");
        Body data = Body.of(plain, Integer.MAX_VALUE);
        try (JsonGenerator json = CloudEvent.JSON.createGenerator(bytes)) {
            json.writeStartObject();
            json.writeStringField("id", id);
            for (Map.Entry<String, String> attribute : attributes.entrySet()) {
                json.writeStringField(attribute.getKey(), attribute.getValue());
            }
            json.writeStringField("datacontenttype", type);
            if (ContentLabels.isJson(type)) {
                json.writeFieldName("data");
                json.writeRawValue(data.text());
            } else if (type.startsWith("text/")) {
                json.writeStringField("data", data.text());
            } else {
                json.writeBinaryField("data_base64", data.bytes());
            }
            json.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
