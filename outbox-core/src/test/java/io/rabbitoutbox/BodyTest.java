package io.rabbitoutbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.rabbitoutbox.jackson3.Jackson3Codec;
import io.rabbitoutbox.topology.Exchange;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class BodyTest {
    private static final String JSON = "{\"name\":\"Zoë Müller\"}";

    record Person(String name) {}

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    UTF-8        | gzip      | application/json                       | gzip
                    UTF-8        | gzip      | application/json                       | gzip:UTF-8
                    UTF-8        | gzip      | application/json                       | gzip, UTF-8
                    UTF-8        | gzip      |                                        | X-GZIP
                    UTF-8        | gzip      |                                        | application/gzip
                    UTF-8        | zlib      |                                        | gzip
                    UTF-8        | zlib      |                                        | deflate, UTF-8
                    UTF-8        | zlib      |                                        | zlib
                    UTF-8        | raw       |                                        | deflate
                    UTF-8        | zip       |                                        | zip:UTF-8
                    UTF-8        | zlib gzip |                                        | gzip, deflate, UTF-8
                    ISO-8859-1   | gzip      | text/plain                             | gzip, ISO-8859-1
                    ISO-8859-1   | gzip      | text/plain;charset=latin1              | gzip
                    UTF-8        |           | application/json                       | UTF-8
                    UTF-8        |           | application/json                       | utf8
                    UTF-8        |           | application/json                       | identity
                    UTF-8        |           | application/json                       | binary
                    UTF-8        |           | application/json                       | ''
                    UTF-8        |           | application/json                       | gzip
                    UTF-8        |           | application/json                       | deflate
                    UTF-8        |           | text/plain; charset=us-ascii           |
                    UTF-8        |           | text/plain; charset=utf8mb4            |
                    UTF-8        |           | text/plain; charset=ISO-8859-1         | UTF-8
                    ISO-8859-1   |           | text/plain; charset=ISO-8859-1         | UTF-8
                    ISO-8859-1   |           | text/plain; charset=ISO-8859-1         |
                    ISO-8859-1   |           | text/plain; a=b; CHARSET="iso-8859-1"  |
                    ISO-8859-1   |           | text/plain                             | latin-1
                    windows-1252 |           | application/json;charset=windows-1252  |
                    UTF-16       |           | application/json; charset=utf-16       |
                    UTF-16LE     |           |                                        | utf16le
                    """)
    void textAndJsonAreReadAsTheirSenderDeclares(String charset, String layers, String type, String encoding)
            throws IOException {
        byte[] bytes = JSON.getBytes(Charset.forName(charset));
        for (String layer : layers == null ? new String[0] : layers.split(" ", -1)) {
            bytes = pack(layer, bytes, 1);
        }
        assertRead(message(bytes).withContentType(type).withContentEncoding(encoding));
    }

    @Test
    void headersCanStandInForTheProperties() throws IOException {
        assertRead(message(pack("zlib", JSON.getBytes(UTF_8), 1))
                .withContentEncoding("utf-8")
                .withHeader("compression", "application/x-gzip"));
        assertRead(message(JSON.getBytes(ISO_8859_1)).withHeader("contentType", "text/plain;charset=ISO-8859-1"));
    }

    @Test
    void aCharsetInAHeaderAboutSomethingElseLeavesJsonAsItIs() throws IOException {
        Message upload = message(JSON.getBytes(UTF_8))
                .withContentType("application/json")
                .withHeader("contentType", "text/csv; charset=ISO-8859-1");

        assertRead(upload);
        assertRead(upload.withPayload(JSON.getBytes(ISO_8859_1)));
    }

    @Test
    void plainTextIsReadWhicheverCompressionAHeaderNames() throws IOException {
        Message backup = message(JSON.getBytes(UTF_8)).withHeader("compression", "snappy");

        assertRead(backup);
        // This is "hi" in Snappy, which happens to be valid UTF-8.
        assertRefused(backup.withPayload(new byte[] {2, 4, 'h', 'i'}), "compressed with 'snappy'");
    }

    @Test
    void whatCannotBeReadNamesTheCause() throws IOException {
        byte[] gzip = pack("gzip", JSON.getBytes(UTF_8), 1);
        Message latin = message(JSON.getBytes(ISO_8859_1));

        assertRefused(message(Arrays.copyOf(gzip, gzip.length - 3)).withContentEncoding("gzip"), "cannot be unpacked");
        assertRefused(message(gzip).withContentEncoding("zstd"), "compressed with 'zstd'");
        assertRefused(message(gzip).withContentEncoding("gzip,gzip,gzip,gzip"), "more than 3 times");
        assertRefused(message(pack("zip twice", gzip, 1)).withContentEncoding("zip"), "cannot be unpacked");
        assertRefused(latin.withContentType("text/plain; charset=klingon"), "klingon");
        assertRefused(latin.withContentType("a/b;charset=koi8-r").withContentEncoding("latin1"), "KOI8-R, ISO-8859-1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "zlib", "raw", "zip"})
    void theLimitAppliesToTheUnpackedSizeAndBoundsTheMemory(String format) throws IOException {
        int limit = 256 * 1024;
        Message fits = message(pack(format, new byte[limit], 1)).withContentEncoding("deflate");
        Message bomb = message(pack(format, new byte[limit], 32)).withContentEncoding("deflate");
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        assertThat(Body.of(fits, limit).bytes()).hasSize(limit);
        assertThatThrownBy(() -> Body.of(fits, limit - 1).bytes()).hasMessageContaining("maxPayloadBytes");
        long before = threads.getCurrentThreadAllocatedBytes();
        assertThatThrownBy(() -> Body.of(bomb, limit).bytes()).hasMessageContaining("maxPayloadBytes");
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(4L * limit);
    }

    @Test
    void aCodecThatOnlyDecodesGetsWhatWasSentUnlessItRefusesThat() throws IOException {
        byte[] gzip = pack("gzip", JSON.getBytes(UTF_8), 1);
        Body body = Body.of(message(gzip).withContentEncoding("gzip"));
        Decoder unzipsItself = bytes -> {
            try (GZIPInputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
                return new String(in.readAllBytes(), UTF_8);
            }
        };
        Decoder knowsNoGzip = Codec.text()::decode;

        assertThat(Codec.bytes().read(body)).isEqualTo(gzip);
        assertThat(unzipsItself.read(body)).isEqualTo(JSON);
        assertThat(knowsNoGzip.read(body)).isEqualTo(JSON);
    }

    @Test
    void aCodecCanWriteAndReadHeaders() throws IOException {
        MessageType<String> type = MessageType.of(Exchange.topic("x"), "k", new Versioned());
        Message old = message(pack("gzip", "Müller,Zoë".getBytes(UTF_8), 1)).withContentEncoding("gzip");

        assertThat(type.codec().read(Body.of(type.message("a,b")))).isEqualTo("a,b");
        assertThat(type.codec().read(Body.of(old))).isEqualTo("Müller;Zoë");
    }

    private static final class Versioned implements Decoder {
        @Override
        public String decode(byte[] bytes) {
            return new String(bytes, UTF_8);
        }

        @Override
        public Message write(String row, Message empty) throws IOException {
            return empty.withPayload(encode(row)).withContentType("text/csv").withHeader("version", 2);
        }

        @Override
        public String read(Body body) throws IOException {
            return body.message().headers().containsKey("version") ? body.text() : upgrade(body.text());
        }

        private static String upgrade(String row) {
            return row.replace(',', ';');
        }
    }

    private interface Decoder extends Codec<String> {
        @Override
        default String contentType() {
            return "text/plain";
        }

        @Override
        default byte[] encode(String payload) {
            return payload.getBytes(UTF_8);
        }
    }

    private static void assertRead(Message message) throws IOException {
        Person expected = new Person("Zoë Müller");
        assertThat(Codec.text().read(Body.of(message))).isEqualTo(JSON);
        assertThat(Codec.json(Person.class).read(Body.of(message))).isEqualTo(expected);
        assertThat(Jackson3Codec.of(Person.class, JsonMapper.shared()).read(Body.of(message)))
                .isEqualTo(expected);
    }

    private static void assertRefused(Message message, String cause) {
        assertThatThrownBy(() -> Codec.text().read(Body.of(message)))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(cause);
    }

    private static Message message(byte[] payload) {
        return Message.to("x", "k", payload);
    }

    private static byte[] pack(String format, byte[] bytes, int times) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = switch (format) {
            case "gzip" -> new GZIPOutputStream(packed);
            case "zlib" -> new DeflaterOutputStream(packed);
            case "raw" -> new DeflaterOutputStream(packed, new Deflater(6, true));
            default -> new ZipOutputStream(packed);
        }) {
            if (out instanceof ZipOutputStream zip) {
                for (String entry : format.split(" ", -1)) {
                    zip.putNextEntry(new ZipEntry(entry));
                }
            }
            for (int i = 0; i < times; i++) {
                out.write(bytes);
            }
        }
        return packed.toByteArray();
    }
}
