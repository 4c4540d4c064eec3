package io.rabbitoutbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import io.rabbitoutbox.content.ContentLabels;
import io.rabbitoutbox.json.MalformedPayload;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The attributes of a message that is a CloudEvent. In binary mode they are headers with the prefix {@code cloudEvents:},
 * {@code cloudEvents_}, {@code ce-} or {@code ce_}. In structured mode the payload has them, and its content type is
 * {@code application/cloudevents+json}.
 *
 * @see MessageType#asCloudEvent
 */
public final class CloudEvent {
    static final String CONTENT_TYPE = "application/cloudevents+json";

    /** The payload's own limit is the only one on the length of its data. */
    static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private static final List<String> PREFIXES = List.of("cloudevents:", "cloudevents_", "ce-", "ce_");
    private static final List<String> REQUIRED = List.of("id", "source", "type");

    private final Map<String, String> attributes;
    private final Body data;

    private CloudEvent(Map<String, String> attributes, Body data) {
        this.attributes = attributes;
        this.data = data;
    }

    /**
     * The event in a message, or null if it is none.
     *
     * @throws IOException if its content type promises an event that it lacks, or its headers contradict each other
     */
    public static @Nullable CloudEvent of(Body body) throws IOException {
        return isStructured(body) ? structured(body) : binary(body);
    }

    /** For a codec: the data of a structured event, and any other body as it is. */
    public static Body dataOf(Body body) throws IOException {
        return isStructured(body) ? structured(body).data : body;
    }

    /**
     * For {@code idFrom}: an event's {@link #identity}, even if it has a {@code message_id}, and that id for any other
     * message.
     */
    public static @Nullable String idOf(Message message) {
        try {
            CloudEvent event = of(Body.of(message));
            return event == null ? message.id() : event.identity();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Its source, a space and its id, since an id is unique only within its source. */
    public String identity() {
        return attributes.get("source") + " " + attributes.get("id");
    }

    /** Its attribute {@code type}. */
    public String type() {
        return requireNonNull(attributes.get("type"));
    }

    /** An attribute or extension as text, by its name in lower case, such as {@code subject}. */
    public @Nullable String attribute(String name) {
        return attributes.get(name);
    }

    private static boolean isStructured(Body body) {
        return body.labels().hasType(CONTENT_TYPE);
    }

    private static @Nullable CloudEvent binary(Body body) throws IOException {
        Map<String, String> attributes = new HashMap<>();
        for (Map.Entry<String, @Nullable Object> header :
                body.message().headers().entrySet()) {
            String name = attributeName(header.getKey().toLowerCase(Locale.ROOT));
            if (name != null && header.getValue() != null) {
                String value = text(header.getValue());
                if (!attributes.computeIfAbsent(name, absent -> value).equals(value) && REQUIRED.contains(name)) {
                    throw new MalformedPayload("The headers give the CloudEvent two values for " + name, null);
                }
            }
        }
        return missing(attributes).isEmpty() ? new CloudEvent(attributes, body) : null;
    }

    private static @Nullable String attributeName(String header) {
        return PREFIXES.stream()
                .filter(header::startsWith)
                .map(prefix -> header.substring(prefix.length()))
                .findFirst()
                .orElse(null);
    }

    private static String text(Object value) {
        return value instanceof byte[] bytes
                ? new String(bytes, UTF_8)
                : value instanceof Date time ? time.toInstant().toString() : value.toString();
    }

    /** JSON data is cut out of the text, so that the codec sees each number as it was written. */
    private static CloudEvent structured(Body body) throws IOException {
        String text = body.text();
        char[] json = text.substring(text.startsWith("\uFEFF") ? 1 : 0).toCharArray();
        Map<String, String> attributes = new HashMap<>();
        String jsonData = "";
        String stringData = null;
        byte[] binaryData = null;
        try (JsonParser parser = JSON.createParser(json)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw new MalformedPayload("The CloudEvent is not a JSON object", null);
            }
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                JsonToken value = parser.nextToken();
                int start = (int) parser.currentTokenLocation().getCharOffset();
                String scalar = parser.getValueAsString();
                parser.skipChildren();
                if (name.equals("data") && value != JsonToken.VALUE_NULL) {
                    jsonData = new String(
                            json, start, (int) parser.currentLocation().getCharOffset() - start);
                    stringData = value == JsonToken.VALUE_STRING ? scalar : null;
                } else if (name.equals("data_base64") && scalar != null) {
                    binaryData = parser.getBinaryValue();
                } else if (scalar != null) {
                    attributes.put(name.toLowerCase(Locale.ROOT), scalar);
                }
            }
            if (parser.nextToken() != null || (binaryData != null && !jsonData.isEmpty())) {
                throw new MalformedPayload("The payload has more than one CloudEvent, or its data twice", null);
            }
        } catch (JsonProcessingException | IllegalArgumentException e) {
            throw new MalformedPayload("The CloudEvent is not valid JSON", e);
        }
        List<String> missing = missing(attributes);
        if (!missing.isEmpty()) {
            throw new MalformedPayload("The CloudEvent has no " + String.join(" and no ", missing), null);
        }
        String type = attributes.get("datacontenttype");
        if (binaryData != null) {
            return new CloudEvent(attributes, body.part(binaryData, type == null ? "application/octet-stream" : type));
        }
        boolean isText = stringData != null && (type == null || !ContentLabels.isJson(type));
        // Whatever charset the type names, the data has been read in that of the event.
        String inUtf8 = type == null ? isText ? "text/plain" : "application/json" : type.replaceFirst(";.*", "");
        return new CloudEvent(
                attributes, body.part((isText ? requireNonNull(stringData) : jsonData).getBytes(UTF_8), inUtf8));
    }

    private static List<String> missing(Map<String, String> attributes) {
        return REQUIRED.stream()
                .filter(name -> attributes.getOrDefault(name, "").isEmpty())
                .toList();
    }

    @Override
    public String toString() {
        return "CloudEvent " + Text.quote(identity()) + " of type " + Text.quote(type());
    }
}
