package io.rabbitoutbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.content.Charsets;
import io.rabbitoutbox.content.Compression;
import io.rabbitoutbox.content.ContentLabels;
import io.rabbitoutbox.json.MalformedPayload;
import io.rabbitoutbox.validation.Limits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message's payload, read as its properties and headers describe it. It is for one thread.
 *
 * @see Codec#read
 */
public final class Body {
    private final Message message;
    private final ContentLabels labels;
    private final int maxBytes;
    private byte @Nullable [] unpacked;

    private Body(Message message, Map<String, @Nullable Object> headers, int maxBytes) {
        this.message = message;
        this.labels = new ContentLabels(message.contentType(), message.contentEncoding(), headers);
        this.maxBytes = maxBytes;
    }

    /** The body of a message, which may unpack to 16 MiB. This is for tests, and for {@code idFrom} and {@code orderedBy}. */
    public static Body of(Message message) {
        return of(message, Limits.DEFAULT_PAYLOAD_BYTES);
    }

    /** The same, with another limit. */
    public static Body of(Message message, int maxBytes) {
        return new Body(requireNonNull(message, "message"), message.headers(), maxBytes);
    }

    /** The message, with its properties, its headers and the payload as it was sent. */
    public Message message() {
        return message;
    }

    /**
     * The payload, unpacked if the message says that it is compressed by gzip, deflate or zip. Do not write to the array.
     *
     * @throws IOException if it is damaged, is compressed in another way, or unpacks to more than the limit
     */
    public byte[] bytes() throws IOException {
        if (unpacked == null) {
            unpacked = Compression.unpack(message.payload(), labels.encodings(), maxBytes);
        }
        return unpacked;
    }

    /** The charset that the content type or the content encoding declares, if any. */
    public @Nullable Charset charset() throws IOException {
        List<Charset> declared = labels.charsets();
        if (declared.size() > 1 && declared.contains(UTF_8)) {
            // Frameworks add UTF-8 by default. Text in another charset is hardly ever valid in it.
            return Charsets.isUtf8(bytes()) ? UTF_8 : declared.get(declared.indexOf(UTF_8) == 0 ? 1 : 0);
        } else if (declared.size() > 1) {
            throw new MalformedPayload("The message declares the charsets " + declared + " at once", null);
        }
        return declared.isEmpty() ? null : declared.get(0);
    }

    /**
     * The unpacked payload in its {@linkplain #charset charset}, or else in UTF-8.
     *
     * @throws IOException also if it is not valid in that charset
     */
    public String text() throws IOException {
        Charset charset = requireNonNullElse(charset(), UTF_8);
        try {
            String text = charset.newDecoder().decode(ByteBuffer.wrap(bytes())).toString();
            return !charset.equals(UTF_8) && text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw new MalformedPayload("The payload is not text in " + charset + ". " + labels, e);
        }
    }

    /** The unpacked payload for a JSON parser, which tells UTF-8, UTF-16 and UTF-32 apart. Other charsets become UTF-8. */
    public byte[] json() throws IOException {
        Charset charset = charset();
        return charset == null || charset.name().startsWith("UTF-") ? bytes() : text().getBytes(UTF_8);
    }

    ContentLabels labels() {
        return labels;
    }

    /** A part of this payload, which the headers that describe the whole say nothing about. */
    Body part(byte[] payload, String contentType) {
        return new Body(
                message.withPayload(payload).withContentType(contentType).withContentEncoding(null),
                Map.of(),
                maxBytes);
    }
}
