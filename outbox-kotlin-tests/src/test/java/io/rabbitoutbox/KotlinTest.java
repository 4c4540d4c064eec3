package io.rabbitoutbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.jackson3.Jackson3Codec;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** The classes are in {@code src/test/kotlin}. */
@ParameterizedClass
@ValueSource(ints = {2, 3})
class KotlinTest {
    private final Codec<Shipment> codec;

    KotlinTest(int jackson) {
        codec = jackson == 2 ? Codec.json(Shipment.class) : Jackson3Codec.of(Shipment.class, JsonMapper.shared());
    }

    @Test
    void aDataClassSurvivesTheRoundTrip() throws IOException {
        Shipment shipment = new Shipment("s", 1, Instant.EPOCH, List.of(new Part("p", 2)), true, 0);

        assertThat(codec.decode(codec.encode(shipment))).isEqualTo(shipment);
    }

    @Test
    void whatIsMissingGetsItsDefaultEvenIfThatIsZero() throws IOException {
        assertThat(decode("{'Id': 's', 'weight': 1, 'parts': [{'name': 'p'}]}"))
                .isEqualTo(new Shipment("s", 1, null, List.of(new Part("p", 0)), false, 3));
    }

    @Test
    void whatHasNoDefaultAndCannotBeNullMustBeThere() {
        assertThatThrownBy(() -> decode("{'id': 's'}"))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("weight");
        assertThatThrownBy(() -> decode("{'weight': 1}"))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("id");
        assertThatThrownBy(() -> decode("{'id': 's', 'weight': 1.5}")).isInstanceOf(IOException.class);
    }

    private Shipment decode(String json) throws IOException {
        return codec.decode(json.replace('\'', '"').getBytes(UTF_8));
    }
}
