package io.rabbitoutbox.content;

import io.rabbitoutbox.text.Text;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a sender says about its payload, in the AMQP properties or in the headers that stand in for them. */
public final class ContentLabels {
    /** Spring Cloud Stream uses the first, and bridges from HTTP, Kafka and MQTT the others. */
    private static final List<String> TYPE_HEADERS = List.of("contentType", "content-type", "Content-Type");

    /** Celery and Kombu use the first. */
    private static final List<String> ENCODING_HEADERS = List.of("compression", "content-encoding", "Content-Encoding");

    private static final Pattern CHARSET = Pattern.compile("(?i); *charset *= *[\"']?([^\"'; ]+)");
    private static final Pattern JSON = Pattern.compile("(?i)[^/;]++/([^;]*\\+)?json *(;.*)?");

    /** Spring AMQP writes "gzip:UTF-8" or "gzip, UTF-8". */
    private static final Pattern SEPARATOR = Pattern.compile("[,:;= ]+");

    private final @Nullable String type;
    private final @Nullable String encoding;
    private final @Nullable String typeHeader;
    private final @Nullable String encodingHeader;

    public ContentLabels(@Nullable String type, @Nullable String encoding, Map<String, @Nullable Object> headers) {
        this.type = type;
        this.encoding = encoding;
        this.typeHeader = first(headers, TYPE_HEADERS);
        this.encodingHeader = first(headers, ENCODING_HEADERS);
    }

    public static boolean isJson(String contentType) {
        return JSON.matcher(contentType).matches();
    }

    /** Whether a content type starts so, in any case. */
    public boolean hasType(String start) {
        return startsWith(type, start) || startsWith(typeHeader, start);
    }

    /** The words of the content encoding, in lower case. Each can be a compression, a charset or neither. */
    public List<String> encodings() {
        if (encoding == null && encodingHeader == null) {
            return List.of();
        }
        String both = (encoding == null ? "" : encoding) + "," + (encodingHeader == null ? "" : encodingHeader);
        return List.of(SEPARATOR.split(both.toLowerCase(Locale.ROOT)));
    }

    /** The different charsets that are declared and that Java knows. */
    public List<Charset> charsets() {
        List<Charset> found = new ArrayList<>(0);
        addParameter(type, found);
        if (typeHeader != null && found.isEmpty() && type != null && isJson(type)) {
            // JSON is UTF-8 by default, and the header may describe something else, such as a file that it tells of.
            add("utf-8", found);
        }
        addParameter(typeHeader, found);
        encodings().forEach(word -> add(word, found));
        return found;
    }

    @Override
    public String toString() {
        return "Its content type is " + Text.quote(type) + ", and its content encoding " + Text.quote(encoding) + ".";
    }

    private static void addParameter(@Nullable String contentType, List<Charset> found) {
        if ("text/plain; charset=utf-8".equals(contentType)) {
            // The library's own text needs no pattern.
            add("utf-8", found);
        } else if (contentType != null && contentType.indexOf(';') >= 0) {
            Matcher parameter = CHARSET.matcher(contentType);
            if (parameter.find()) {
                add(parameter.group(1), found);
            }
        }
    }

    private static void add(String name, List<Charset> found) {
        Charset charset = Charsets.named(name);
        if (charset != null && !found.contains(charset)) {
            found.add(charset);
        }
    }

    private static boolean startsWith(@Nullable String text, String start) {
        return text != null && text.regionMatches(true, 0, start, 0, start.length());
    }

    private static @Nullable String first(Map<String, @Nullable Object> headers, List<String> names) {
        if (!headers.isEmpty()) {
            for (String name : names) {
                if (headers.get(name) instanceof String value) {
                    return value;
                }
            }
        }
        return null;
    }
}
