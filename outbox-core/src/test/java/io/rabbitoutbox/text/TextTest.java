package io.rabbitoutbox.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Seeded properties of what makes foreign text safe, with the JDK's encoder as the reference. */
class TextTest {
    private static final List<String> PIECES = List.of(
            "a",
            " ",
            "\0",
            "\n",
            "\u001b",
            "$1",
            "\\",
            "é",
            "\u07ff",
            "\u0800",
            "語",
            "\u2028",
            "\u202e",
            "\uD83D\uDC07",
            "\uD83D",
            "\uDC07");

    @Test
    void lengthAndValidityAgreeWithTheEncoder() {
        texts().forEach(text -> {
            boolean valid = UTF_8.newEncoder().canEncode(text);
            assertThat(Text.isWellFormed(text)).isEqualTo(valid);
            if (valid) {
                assertThat(Text.utf8Length(text)).isEqualTo(text.getBytes(UTF_8).length);
            }
        });
    }

    @Test
    void storableTextIsBoundedAndEncodableWhereverItIsCut() {
        Random random = new Random(2);
        texts().forEach(text -> {
            int limit = 3 + random.nextInt(200);
            String stored = Text.storable(text, limit);
            assertThat(stored).hasSizeLessThanOrEqualTo(limit).doesNotContain("\0");
            assertThat(UTF_8.newEncoder().canEncode(stored)).isTrue();
            assertThat(Text.storable(stored, limit)).isEqualTo(stored);
        });
    }

    @Test
    void differentTextsGetDifferentKeysThatFitAColumn() {
        Set<String> texts = texts().flatMap(text -> Stream.of(text, text + "\uD83D", text + "?"))
                .collect(Collectors.toSet());

        assertThat(texts.stream().map(Text::key).collect(Collectors.toSet()))
                .hasSameSizeAs(texts)
                .allMatch(key -> key.getBytes(UTF_8).length <= 255
                        && !key.contains("\0")
                        && UTF_8.newEncoder().canEncode(key));
    }

    @Test
    void aQuoteCannotBreakOrSteerALogLine() {
        texts().forEach(text -> assertThat(Text.quote(text))
                .doesNotContain("\0", "\n", "\u001b", "\u2028", "\u202e")
                .hasSizeLessThanOrEqualTo(6 * 300 + 2));
    }

    private static Stream<String> texts() {
        Random random = new Random(1);
        return Stream.generate(
                        () -> random.ints(random.nextInt(1 << random.nextInt(10)), 0, PIECES.size() - random.nextInt(3))
                                .mapToObj(PIECES::get)
                                .collect(Collectors.joining()))
                .limit(3000);
    }
}
