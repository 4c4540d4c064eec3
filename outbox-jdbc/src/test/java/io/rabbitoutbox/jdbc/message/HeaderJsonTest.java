package io.rabbitoutbox.jdbc.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rabbitoutbox.validation.Limits;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded properties of the headers column, which any program may write. */
class HeaderJsonTest {
    private static final List<String> TEXTS = List.of(
            "",
            "a",
            "\0",
            "\"\\",
            "é語\uD83D\uDC07",
            "$byte",
            "$short",
            "$long",
            "$float",
            "$double",
            "$decimal",
            "$timestamp",
            "$bytes",
            "$table");

    private final Random random = new Random(1);

    @Test
    void everyTableComesBackWithItsTypesFromPlainAscii() {
        for (int n = 0; n < 5000; n++) {
            Map<String, Object> headers = table(4);
            headers.put(text(), value(4));

            String json = HeaderJson.encode(headers);

            assertThat(json).matches("[ -~]*");
            assertThat(typed(HeaderJson.decode(json))).isEqualTo(typed(headers));
        }
    }

    @Test
    void damagedJsonIsDecodedOrRefusedByTheColumnsNameWithoutItsContent() {
        List<String> splices = List.of(
                "",
                "\"",
                "{",
                "}",
                "[",
                "]",
                ",",
                "null",
                "true",
                "1e999",
                "-0.5",
                "99999999999999999999",
                "\"secret!\"",
                "secret",
                "\\u",
                "\0");
        int refused = 0;
        for (int n = 0; n < 20_000; n++) {
            StringBuilder json = new StringBuilder(HeaderJson.encode(Collections.singletonMap("h", value(2))));
            int at = random.nextInt(json.length());
            json.replace(at, at + random.nextInt(4), splices.get(random.nextInt(splices.size())));

            Throwable refusal = catchThrowable(() -> HeaderJson.decode(json.toString()));

            if (refusal != null) {
                refused++;
                assertThat(refusal)
                        .as("%s", json)
                        .isExactlyInstanceOf(IllegalArgumentException.class)
                        .hasMessageStartingWith("headers ")
                        .hasMessageNotContaining("secret");
            }
        }
        assertThat(refused).isBetween(1000, 19_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"$bytes\": \"not base64!\"}",
                "{\"$bytes\": null}",
                "{\"$bytes\": [1, 2]}",
                "{\"$bytes\": 1234}",
                "{\"$byte\": 128}",
                "{\"$long\": true}",
                "{\"$table\": 1}",
                "{\"$decimal\": \"1e999999999\"}",
                "{\"$timestamp\": 9223372036854775807}"
            })
    void aTagWithAWrongValueIsRefusedRatherThanGuessed(String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> HeaderJson.decode("{\"h\": " + value + "}"))
                .withMessageStartingWith("headers has a");
    }

    @Test
    void theLargestHeadersThatCanBeEnqueuedPassTheCheckOfTheirSize() {
        List<Object> values = List.of(
                List.of(),
                Map.of(),
                "\0".repeat(20),
                (byte) -128,
                BigDecimal.valueOf(-1, 255),
                Map.of("$long", List.of()),
                new byte[0]);
        for (Object value : values) {
            long each = Limits.checkHeaderValues(Map.of("", value)) - 1;
            Map<String, Object> headers =
                    Map.of("", Collections.nCopies((int) ((Limits.HEADER_BYTES - 6) / each), value));
            Limits.checkHeaderValues(headers);

            assertThatCode(() -> HeaderJson.checkSize("headers", HeaderJson.encode(headers)))
                    .doesNotThrowAnyException();
        }
    }

    private Object value(int depth) {
        return switch (random.nextInt(depth == 0 ? 12 : 16)) {
            case 0 -> null;
            case 1 -> random.nextBoolean();
            case 2 -> (byte) random.nextInt();
            case 3 -> (short) random.nextInt();
            case 4 -> random.nextInt();
            case 5 -> random.nextLong() >> random.nextInt(64);
            case 6 -> Float.intBitsToFloat(random.nextInt());
            case 7 -> random.nextInt(10) == 0 ? Double.NEGATIVE_INFINITY : Double.longBitsToDouble(random.nextLong());
            case 8 -> BigDecimal.valueOf(random.nextInt() >> random.nextInt(32), random.nextInt(256));
            case 9 -> Date.from(Instant.ofEpochSecond(random.nextLong() >> 24));
            case 10 -> text().getBytes(UTF_8);
            case 11 -> text();
            case 12 ->
                Stream.generate(() -> value(depth - 1)).limit(random.nextInt(4)).toList();
            default -> table(depth - 1);
        };
    }

    private Map<String, Object> table(int depth) {
        Map<String, Object> table = new LinkedHashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            table.put(text(), value(depth));
        }
        return table;
    }

    private String text() {
        return TEXTS.get(random.nextInt(TEXTS.size()));
    }

    /** The value in a form that compares byte arrays by content, and all else by type and value. */
    private static Object typed(Object value) {
        if (value instanceof Map<?, ?> table) {
            Map<Object, Object> copy = new HashMap<>();
            table.forEach((name, inner) -> copy.put(name, typed(inner)));
            return copy;
        } else if (value instanceof List<?> list) {
            return list.stream().map(HeaderJsonTest::typed).toList();
        }
        return value instanceof byte[] bytes ? Optional.of(Arrays.toString(bytes)) : value;
    }
}
