package io.rabbitoutbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns payloads into bytes and back. It is called from several threads.
 *
 * @param <T> the payload's type
 */
public interface Codec<T> {
    /** The AMQP {@code content_type} of what {@link #encode} writes. */
    String contentType();

    /** The class by which {@link Outbox#message} finds the type of an event. It is null unless a codec overrides this. */
    default @Nullable Class<T> payloadClass() {
        return null;
    }

    /** Encodes a payload. */
    byte[] encode(T payload) throws IOException;

    /**
     * Decodes a payload. After an exception the message climbs the retry ladder, since an instance of another version
     * may be able to read it, and is then parked as undecodable. A {@code PermanentFailure} parks it at once.
     */
    T decode(byte[] bytes) throws IOException;

    /**
     * Makes the message of a payload. Override it to set headers or other properties as well.
     *
     * @param empty has the destination and the AMQP {@code type}, and no payload yet
     */
    default Message write(T payload, Message empty) throws IOException {
        return empty.withPayload(encode(payload)).withContentType(contentType());
    }

    /**
     * Reads a received message, and fails like {@link #decode}. Override it to see the properties and headers, or the
     * payload unpacked and in its charset. By default {@code decode} gets the payload as it was sent, since it may unpack
     * that itself, and the unpacked payload only if it refuses a compressed one.
     */
    default T read(Body body) throws IOException {
        byte[] sent = body.message().payload();
        try {
            return decode(sent);
        } catch (IOException | RuntimeException e) {
            if (Arrays.equals(body.bytes(), sent)) {
                throw e;
            }
            return decode(body.bytes());
        }
    }

    /**
     * JSON with ISO 8601 times. It ignores unknown fields, so that a producer can add some, and the case of names. It
     * refuses an object that has none of its type's properties or lacks a primitive, and a value that would have to be
     * changed to fit. It uses Jackson's Kotlin module if that is on the class path.
     */
    static <T> Codec<T> json(Class<T> type) {
        return JsonCodec.of(type);
    }

    /**
     * JSON by your own mapper, which is not changed. Reading uses a copy of it with the checks of {@link #json(Class)};
     * names, modules and the treatment of unknown fields stay yours. To read without the checks, implement a codec.
     */
    static <T> Codec<T> json(Class<T> type, ObjectMapper mapper) {
        return JsonCodec.of(type, mapper);
    }

    /** Text, written in UTF-8 and read in the charset that a message declares. */
    static Codec<String> text() {
        return new Codec<>() {
            @Override
            public String contentType() {
                return "text/plain; charset=utf-8";
            }

            @Override
            public byte[] encode(String payload) {
                return payload.getBytes(UTF_8);
            }

            @Override
            public String decode(byte[] bytes) throws IOException {
                return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            }

            @Override
            public String read(Body body) throws IOException {
                return body.text();
            }
        };
    }

    /** The bytes as they were sent, even if they are compressed. */
    static Codec<byte[]> bytes() {
        return new Codec<>() {
            @Override
            public String contentType() {
                return "application/octet-stream";
            }

            @Override
            public byte[] encode(byte[] payload) {
                return payload;
            }

            @Override
            public byte[] decode(byte[] bytes) {
                return bytes;
            }
        };
    }
}
