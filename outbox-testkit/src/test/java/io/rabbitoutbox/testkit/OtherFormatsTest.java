package io.rabbitoutbox.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.spi.TypeIdCodec;
import io.rabbitoutbox.topology.Exchange;
import java.util.List;
import org.junit.jupiter.api.Test;

class OtherFormatsTest {
    private static final Exchange NOTES = Exchange.topic("notes");

    private record Named(String typeId) implements Codec<String>, TypeIdCodec {
        @Override
        public String contentType() {
            return "text/plain";
        }

        @Override
        public byte[] encode(String payload) {
            return payload.getBytes(UTF_8);
        }

        @Override
        public String decode(byte[] bytes) {
            return new String(bytes, UTF_8);
        }
    }

    @Test
    void aStructuredEventIsFoundByItsDataThoughItsIdDiffers() {
        MessageType<byte[]> type = MessageType.of(NOTES, "note", Codec.bytes()).asStructuredCloudEvent("/notes");
        Message wanted = type.message(new byte[] {1});

        assertThat(new Search<>(type, List.of(type.message(new byte[] {2}), wanted)).one(new byte[] {1}))
                .isSameAs(wanted);
    }

    @Test
    void typesWithOneNameAreToldApartByTheirTypeIds() {
        MessageType<String> type = MessageType.of(NOTES, "note", new Named("A"));
        List<Message> enqueued = List.of(
                type.message("a").withHeader(TypeIdCodec.HEADER, "A"),
                type.message("b").withHeader(TypeIdCodec.HEADER, "B"));

        assertThat(new Search<>(type, enqueued).payloads()).containsExactly("a");
    }
}
