package io.rabbitoutbox.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.validation.Limits;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes other people's text safe for logs and columns. */
public final class Text {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");
    private static final char REPLACEMENT = '\uFFFD';

    private Text() {}

    /** One quoted, bounded line for a log or an error message. */
    public static String quote(@Nullable String text) {
        return text == null ? "(none)" : "'" + line(cut(text, 300)) + "'";
    }

    /** The text with line breaks and control characters spelled out. */
    public static String line(String text) {
        // Each handled message's id comes through here, and the pattern takes ten times as long.
        int plain = 0;
        while (plain < text.length() && text.charAt(plain) >= ' ' && text.charAt(plain) <= '~') {
            plain++;
        }
        if (plain == text.length()) {
            return text;
        }
        return UNPRINTABLE
                .matcher(text)
                .replaceAll(found -> String.format("\\\\u%04x", found.group().codePointAt(0)));
    }

    /** The text as any database can store it: bounded, with no NUL and no half of a surrogate pair. */
    public static String storable(String text, int maxChars) {
        if (text.length() <= maxChars && isStorable(text)) {
            return text;
        }
        return new String(cut(text, maxChars).getBytes(UTF_8), UTF_8).replace('\0', REPLACEMENT);
    }

    /** An id or key as a key column holds it: itself, or a digest of what such a column cannot hold. */
    public static String key(String text) {
        if (isStorable(text) && utf8Length(text) <= Limits.SHORT_TEXT_BYTES) {
            return text;
        }
        ByteBuffer chars = ByteBuffer.allocate(text.length() * 2);
        chars.asCharBuffer().put(text);
        return "sha256:" + digest(chars.array());
    }

    /** SHA-256 in hex over the parts, each with its length so that their borders count. */
    public static String digest(byte[]... parts) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            for (byte[] part : parts) {
                digest.update(ByteBuffer.allocate(4).putInt(part.length).array());
                digest.update(part);
            }
            return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }

    /** Whether decoding replaced bytes that were not UTF-8, so that different values may now look the same. */
    public static boolean isDamaged(String text) {
        return text.indexOf(REPLACEMENT) >= 0;
    }

    /** Counted without a copy, so that a huge text can be refused in a small heap. Half of a pair counts two. */
    public static int utf8Length(String text) {
        long bytes = text.length();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            bytes += c < 0x80 ? 0 : c < 0x800 || Character.isSurrogate(c) ? 1 : 2;
        }
        return (int) Math.min(bytes, Integer.MAX_VALUE);
    }

    /** Whether the text survives encoding as UTF-8. */
    public static boolean isWellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return text.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE);
            }
        }
        return true;
    }

    /** A duration in its largest whole unit, such as 90s or 2h. Rungs are named with it, so it must not change. */
    public static String of(Duration duration) {
        if (duration.toSeconds() >= Long.MAX_VALUE / 1000 || duration.toSeconds() <= Long.MIN_VALUE / 1000) {
            return duration.toDays() + "d";
        }
        long millis = duration.toMillis();
        if (millis == 0 || millis % 1000 != 0) {
            return millis + "ms";
        } else if (millis % 60_000 != 0) {
            return millis / 1000 + "s";
        } else if (millis % 3_600_000 != 0) {
            return millis / 60_000 + "m";
        }
        return millis % 86_400_000 != 0 ? millis / 3_600_000 + "h" : millis / 86_400_000 + "d";
    }

    private static boolean isStorable(String text) {
        return text.indexOf('\0') < 0 && isWellFormed(text);
    }

    private static String cut(String text, int maxChars) {
        return text.length() <= maxChars ? text : text.substring(0, maxChars - 3) + "...";
    }
}
