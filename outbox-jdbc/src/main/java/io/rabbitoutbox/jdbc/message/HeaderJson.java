package io.rabbitoutbox.jdbc.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rabbitoutbox.validation.Limits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Headers as a JSON object. What JSON has is written as it is, so any program can write it. Other AMQP types are an
 * object with one tag, such as <code>{"$long": 5}</code>.
 */
public final class HeaderJson {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private static final Set<String> TAGS =
            Set.of("$byte", "$short", "$long", "$float", "$double", "$decimal", "$timestamp", "$bytes", "$table");

    /** Valid headers need at most one token and seven characters for each of their bytes. */
    private static final int MAX_TOKENS = Limits.HEADER_BYTES;

    private static final int MAX_CHARS = 16 * Limits.HEADER_BYTES;

    private HeaderJson() {}

    /** Null for no headers. */
    public static @Nullable String encode(Map<String, @Nullable Object> headers) {
        return headers.isEmpty() ? null : write(table(headers));
    }

    /** Throws IllegalArgumentException, with no part of the text in it, if that is not a valid table. */
    public static Map<String, @Nullable Object> decode(@Nullable String json) {
        try {
            return table(parse("headers", json));
        } catch (NumberFormatException | ArithmeticException e) {
            throw new IllegalArgumentException("headers has a number that does not fit its type");
        }
    }

    /**
     * For a column that any program may have written. It throws IllegalArgumentException for more than a message can
     * carry, because the tree of such a text can take a hundred times its size.
     */
    static void checkSize(String column, @Nullable String json) {
        if (json != null && json.length() > MAX_TOKENS && (json.length() > MAX_CHARS || hasTooManyTokens(json))) {
            throw new IllegalArgumentException(
                    column + " holds more than the limit of " + Limits.HEADER_BYTES + " bytes");
        }
    }

    static String write(JsonNode json) {
        try {
            return MAPPER.writeValueAsString(json);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The JSON object in a column. Null, blank, JSON's null and an empty array or string stand for an empty one. */
    public static JsonNode parse(String column, @Nullable String json) {
        JsonNode parsed;
        try {
            // From bytes, so that a byte order mark is skipped.
            parsed = json == null ? MAPPER.nullNode() : MAPPER.readTree(json.getBytes(UTF_8));
        } catch (IOException e) {
            JsonLocation at = e instanceof JsonProcessingException syntax ? syntax.getLocation() : null;
            throw new IllegalArgumentException(column + " is not valid JSON"
                    + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr()));
        }
        boolean empty = parsed.isNull()
                || parsed.isMissingNode()
                || (parsed.isArray() && parsed.isEmpty())
                || "".equals(parsed.textValue());
        if (!parsed.isObject() && !empty) {
            throw new IllegalArgumentException(column + " is JSON, but not an object");
        }
        return parsed;
    }

    private static boolean hasTooManyTokens(String json) {
        try (JsonParser parser = MAPPER.createParser(json.getBytes(UTF_8))) {
            int tokens = 0;
            while (tokens <= MAX_TOKENS && parser.nextToken() != null) {
                tokens++;
            }
            return tokens > MAX_TOKENS;
        } catch (IOException e) {
            // Parsing stops at the same place, and says where.
            return false;
        }
    }

    private static ObjectNode table(Map<?, ?> table) {
        ObjectNode json = MAPPER.createObjectNode();
        table.forEach((name, value) -> json.set(String.valueOf(name), json(value)));
        return json;
    }

    private static JsonNode json(@Nullable Object value) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        if (value instanceof Map<?, ?> table) {
            ObjectNode json = table(table);
            return isTagged(json) ? nodes.objectNode().set("$table", json) : json;
        } else if (value instanceof List<?> list) {
            ArrayNode array = nodes.arrayNode();
            list.forEach(element -> array.add(json(element)));
            return array;
        } else if (value instanceof Byte number) {
            return nodes.objectNode().put("$byte", number.intValue());
        } else if (value instanceof Short number) {
            return nodes.objectNode().put("$short", number);
        } else if (value instanceof Long number) {
            return nodes.objectNode().put("$long", number);
        } else if (value instanceof Float number) {
            return nodes.objectNode().put("$float", number.toString());
        } else if (value instanceof Double number) {
            return Double.isFinite(number)
                    ? nodes.numberNode(number)
                    : nodes.objectNode().put("$double", number.toString());
        } else if (value instanceof BigDecimal number) {
            return nodes.objectNode().put("$decimal", number.toString());
        } else if (value instanceof Date time) {
            return nodes.objectNode().put("$timestamp", seconds(time));
        } else if (value instanceof byte[] bytes) {
            return nodes.objectNode().put("$bytes", Base64.getEncoder().encodeToString(bytes));
        } else if (value instanceof Integer number) {
            return nodes.numberNode(number);
        } else if (value instanceof Boolean flag) {
            return nodes.booleanNode(flag);
        }
        return value == null ? nodes.nullNode() : nodes.textNode((String) value);
    }

    private static Map<String, @Nullable Object> table(JsonNode json) {
        Map<String, @Nullable Object> table = new LinkedHashMap<>();
        json.properties().forEach(field -> table.put(field.getKey(), value(field.getValue())));
        return table;
    }

    private static @Nullable Object value(JsonNode json) {
        if (json.isObject()) {
            return isTagged(json)
                    ? tagged(json.fieldNames().next(), json.elements().next())
                    : table(json);
        } else if (json.isArray()) {
            List<@Nullable Object> list = new ArrayList<>();
            json.forEach(element -> list.add(value(element)));
            return list;
        } else if (json.isBigInteger()) {
            throw new ArithmeticException();
        } else if (json.isNumber()) {
            return json.numberValue();
        }
        return json.isBoolean() ? (Object) json.booleanValue() : json.textValue();
    }

    private static Object tagged(String tag, JsonNode content) {
        String text = content.asText();
        boolean fits = switch (tag) {
            case "$table" -> content.isObject();
            case "$bytes" -> content.isTextual();
            default -> content.isNumber() || (content.isTextual() && text.length() <= 1000);
        };
        if (!fits) {
            throw new IllegalArgumentException("headers has a " + tag + " with the wrong kind of value");
        }
        return switch (tag) {
            case "$byte" -> Byte.valueOf(text);
            case "$short" -> Short.valueOf(text);
            case "$long" -> Long.valueOf(text);
            case "$float" -> Float.valueOf(text);
            case "$double" -> Double.valueOf(text);
            case "$decimal" -> decimal(text);
            case "$timestamp" -> Date.from(Instant.ofEpochMilli(Math.multiplyExact(Long.parseLong(text), 1000)));
            case "$bytes" -> bytes(text);
            default -> table(content);
        };
    }

    /** Eleven characters can stand for a billion digits, which whoever prints the number would have to make. */
    private static BigDecimal decimal(String text) {
        BigDecimal number = new BigDecimal(text);
        if (number.scale() < 0 || number.scale() > 255) {
            throw new ArithmeticException();
        }
        return number;
    }

    private static byte[] bytes(String base64) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("headers has a $bytes that is not base64");
        }
    }

    private static boolean isTagged(JsonNode object) {
        return object.size() == 1 && TAGS.contains(object.fieldNames().next());
    }

    @SuppressWarnings("JavaUtilDate") // AMQP's timestamp type; toInstant() throws for java.sql.Date.
    private static long seconds(Date time) {
        return time.getTime() / 1000;
    }
}
