package io.rabbitoutbox.content;

import io.rabbitoutbox.json.MalformedPayload;
import io.rabbitoutbox.text.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks payloads. The label says whether to, and the first bytes say how, because clients disagree about the names:
 * Kombu's "gzip" is zlib, and .NET's "deflate" has no header. A payload in none of the formats is taken to have been
 * unpacked on its way by someone who kept the label.
 */
public final class Compression {
    private static final Set<String> KNOWN = Set.of("gzip", "gz", "deflate", "zlib", "zip");
    private static final Set<String> OTHERS =
            Set.of("br", "brotli", "bz2", "bzip2", "compress", "lz4", "lzma", "snappy", "xz", "zstd");

    /** Each layer can cost as much work as the limit allows. */
    private static final int MOST_LAYERS = 3;

    private Compression() {}

    /** It stops reading at the limit, whatever the payload would grow to. */
    public static byte[] unpack(byte[] payload, List<String> encodings, int maxBytes) throws IOException {
        byte[] bytes = payload;
        int layers = 0;
        for (String encoding : encodings) {
            String name = withoutPrefix(withoutPrefix(encoding, "application/"), "x-");
            if (OTHERS.contains(name) && !isPlainText(bytes)) {
                throw new MalformedPayload(
                        "The payload is compressed with " + Text.quote(name) + ", which needs a codec of your own",
                        null);
            } else if (KNOWN.contains(name)) {
                if (++layers > MOST_LAYERS) {
                    throw new MalformedPayload("The payload is compressed more than " + MOST_LAYERS + " times", null);
                }
                bytes = unpackLayer(bytes, encodings.contains("deflate"), maxBytes);
            }
        }
        return bytes;
    }

    /** A few compressed bytes can be valid UTF-8, but then they have control characters. */
    private static boolean isPlainText(byte[] bytes) {
        for (byte each : bytes) {
            if (each >= 0 && each < ' ' && each != '\t' && each != '\n' && each != '\r') {
                return false;
            }
        }
        return Charsets.isUtf8(bytes);
    }

    private static byte[] unpackLayer(byte[] packed, boolean mayLackHeader, int maxBytes) throws IOException {
        int start = packed.length < 2 ? 0 : ((packed[0] & 0xff) << 8) | (packed[1] & 0xff);
        byte[] unpacked;
        try {
            if (start == 0x1f8b) {
                unpacked = gunzip(packed, maxBytes);
            } else if (start == 0x504b) {
                unpacked = unzip(packed, maxBytes);
            } else if ((start & 0x8f00) == 0x0800 && start % 31 == 0) {
                unpacked = inflate(packed, false, maxBytes);
            } else {
                unpacked = mayLackHeader ? inflateIfPossible(packed, maxBytes) : null;
            }
        } catch (IOException | IllegalArgumentException e) {
            throw new MalformedPayload("The compressed payload cannot be unpacked", e);
        }
        if (unpacked != null && unpacked.length > maxBytes) {
            throw new MalformedPayload(
                    "The payload unpacks to more than " + maxBytes + " bytes (maxPayloadBytes)", null);
        }
        return unpacked == null ? packed : unpacked;
    }

    private static byte[] gunzip(byte[] packed, int maxBytes) throws IOException {
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed))) {
            return readPastLimit(in, maxBytes);
        }
    }

    private static byte[] unzip(byte[] packed, int maxBytes) throws IOException {
        try (ZipInputStream in = new ZipInputStream(new ByteArrayInputStream(packed))) {
            byte[] entry = in.getNextEntry() == null ? null : readPastLimit(in, maxBytes);
            if (entry == null || (entry.length <= maxBytes && in.getNextEntry() != null)) {
                throw new IOException("A zip archive must have exactly one entry");
            }
            return entry;
        }
    }

    private static byte[] inflate(byte[] packed, boolean lacksHeader, int maxBytes) throws IOException {
        Inflater inflater = new Inflater(lacksHeader);
        try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed), inflater)) {
            byte[] unpacked = readPastLimit(in, maxBytes);
            if (unpacked.length <= maxBytes && (!inflater.finished() || inflater.getBytesRead() < packed.length)) {
                throw new IOException("The deflated data does not end with the payload");
            }
            return unpacked;
        } finally {
            inflater.end();
        }
    }

    private static byte @Nullable [] inflateIfPossible(byte[] packed, int maxBytes) {
        try {
            return inflate(packed, true, maxBytes);
        } catch (IOException e) {
            return null;
        }
    }

    private static byte[] readPastLimit(InputStream in, int maxBytes) throws IOException {
        return in.readNBytes((int) Math.min(maxBytes + 1L, Integer.MAX_VALUE));
    }

    private static String withoutPrefix(String text, String prefix) {
        return text.startsWith(prefix) ? text.substring(prefix.length()) : text;
    }
}
