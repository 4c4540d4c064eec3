package io.rabbitoutbox.content;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds charsets by other languages' spellings too, such as Python's "latin-1" and Node's "utf16le". */
public final class Charsets {
    private Charsets() {}

    /** ASCII counts as UTF-8, which reads it alike, and which is what its senders mean when they go beyond it. */
    static @Nullable Charset named(String name) {
        if (name.isEmpty()) {
            return null;
        }
        Charset found = name.equalsIgnoreCase("utf-8") ? UTF_8 : All.BY_NAME.get(bare(name));
        return US_ASCII.equals(found) ? UTF_8 : found;
    }

    public static boolean isUtf8(byte[] bytes) {
        try {
            UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes));
            return true;
        } catch (CharacterCodingException e) {
            return false;
        }
    }

    private static String bare(String name) {
        return name.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
    }

    /** Listing the charsets takes a moment, so it waits for a name that needs it. */
    private static final class All {
        static final Map<String, Charset> BY_NAME = new HashMap<>();

        static {
            for (Charset charset : Charset.availableCharsets().values()) {
                charset.aliases().forEach(alias -> BY_NAME.putIfAbsent(bare(alias), charset));
                BY_NAME.put(bare(charset.name()), charset);
            }
        }
    }
}
