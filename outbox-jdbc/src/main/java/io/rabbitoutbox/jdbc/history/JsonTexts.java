package io.rabbitoutbox.jdbc.history;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.rabbitoutbox.jdbc.message.HeaderJson;
import io.rabbitoutbox.text.Text;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Correlation ids, causation ids and types, which a message's row has inside JSON. A database's JSON parser can refuse
 * what ours took, and that must never stop the relay. So json_text in history.sql cuts them out as they are written, escapes
 * included, up to the next quotation mark or 255 characters. This class converts to and from that form.
 */
public final class JsonTexts {
    private static final int CHARS = 255;

    private JsonTexts() {}

    /** The form in which the library writes a value, or null if it is no text. */
    static @Nullable String column(@Nullable Object value) {
        return value instanceof String text && !text.isEmpty() ? forms(text).get(0) : null;
    }

    /** That form, and those of programs that escape all but ASCII. */
    static List<String> forms(String text) {
        String escaped = new String(JsonStringEncoder.getInstance().quoteAsString(text));
        return Stream.of(escaped, ascii(escaped, "\\u%04x"), ascii(escaped, "\\u%04X"))
                .map(form -> form.split("\"", 2)[0].codePoints().limit(CHARS).toArray())
                .map(points -> Text.storable(new String(points, 0, points.length), Integer.MAX_VALUE))
                .distinct()
                .toList();
    }

    /** The texts as a plain column holds them, and in all those forms. */
    static List<String> withForms(List<String> texts) {
        return texts.stream()
                .flatMap(text -> Stream.concat(Stream.of(Text.key(text)), forms(text).stream()))
                .distinct()
                .toList();
    }

    public static @Nullable String read(@Nullable String column) {
        try {
            return column == null
                    ? null
                    : HeaderJson.parse("text", "{\"text\":\"" + column + "\"}")
                            .path("text")
                            .asText();
        } catch (IllegalArgumentException e) {
            // It was cut inside an escape.
            return column;
        }
    }

    private static String ascii(String text, String escape) {
        return text.chars()
                .mapToObj(c -> c < 0x80 ? Character.toString(c) : String.format(escape, c))
                .collect(Collectors.joining());
    }
}
