package io.rabbitoutbox.jdbc.history;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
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
    private static final JsonFactory JSON = new JsonFactory();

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

    /** A column that was cut inside an escape is left as it is. */
    static @Nullable String read(@Nullable String column) {
        return column == null ? null : requireNonNullElse(firstText('"' + column + '"'), column);
    }

    /** The text that a piece of JSON starts with, or null if that is empty or no text. */
    public static @Nullable String firstText(@Nullable String json) {
        if (json == null) {
            return null;
        }
        try (JsonParser parser = JSON.createParser(json)) {
            return parser.nextToken() == JsonToken.VALUE_STRING && parser.getTextLength() > 0 ? parser.getText() : null;
        } catch (IOException e) {
            return null;
        }
    }

    private static String ascii(String text, String escape) {
        return text.chars()
                .mapToObj(c -> c < 0x80 ? Character.toString(c) : String.format(escape, c))
                .collect(Collectors.joining());
    }
}
