package io.rabbitoutbox.sidecar.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Envelope;
import io.rabbitoutbox.Body;
import io.rabbitoutbox.CloudEvent;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.connection.HeaderNesting;
import io.rabbitoutbox.amqp.message.AmqpMessages;
import io.rabbitoutbox.amqp.message.RetryCopy;
import io.rabbitoutbox.enqueue.QueueCopy;
import io.rabbitoutbox.jdbc.message.HeaderJson;
import io.rabbitoutbox.json.MalformedPayload;
import io.rabbitoutbox.text.TopicPattern;
import io.rabbitoutbox.validation.Limits;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The parsers of what other programs write into rows and messages. */
final class MessageParsers {
    private MessageParsers() {}

    static void headerJson(byte[] input) {
        Map<String, Object> headers;
        try {
            headers = HeaderJson.decode(new String(input, UTF_8));
            Limits.checkHeaderValues(headers);
        } catch (IllegalArgumentException e) {
            assertThat(e)
                    .isExactlyInstanceOf(IllegalArgumentException.class)
                    .hasMessageMatching("(a name in )?headers? .*");
            return;
        }
        String json = HeaderJson.encode(headers);
        assertThat(HeaderJson.encode(HeaderJson.decode(json))).isEqualTo(json);
    }

    /** The input describes headers in JSON, because the broker passes on only well-formed tables. */
    static void retryHeader(byte[] input) throws IOException {
        byte[] frame;
        try {
            frame = frame(new AMQP.BasicProperties.Builder()
                    .headers(HeaderJson.decode(new String(input, UTF_8)))
                    .build());
        } catch (IllegalArgumentException e) {
            // No client could send it.
            return;
        }
        Message delivered = receive(frame);
        assertThat(RetryCopy.failures(delivered) + 1).isPositive();
        RetryCopy.token(delivered.headers());
        Message original = RetryCopy.restore(delivered);
        assertThat(original.headers()).doesNotContainKey(Limits.RETRY_HEADER);

        Message copy = receive(frame(AmqpMessages.properties(QueueCopy.of(original, "rung", 3))));
        assertThat(RetryCopy.failures(copy)).isEqualTo(3);
        assertThat(RetryCopy.restore(copy))
                .returns(original.exchange(), Message::exchange)
                .returns(original.routingKey(), Message::routingKey)
                .returns(original.userId(), Message::userId)
                .returns(original.timeToLive(), Message::timeToLive)
                .returns(original.persistent(), Message::persistent);
    }

    /** The first line is the content type, the second the content encoding, and the rest the payload. */
    static void body(byte[] input) {
        String[] lines = new String(input, ISO_8859_1).split("\n", 3);
        if (lines.length < 3) {
            return;
        }
        byte[] payload = lines[2].getBytes(ISO_8859_1);
        int limit = 100_000;
        Body body =
                Body.of(Message.to("", "", payload).withContentType(lines[0]).withContentEncoding(lines[1]), limit);
        try {
            assertThat(body.bytes().length).isLessThanOrEqualTo(Math.max(limit, payload.length));
            Body data = CloudEvent.dataOf(body);
            data.json();
            data.text();
        } catch (IOException e) {
            assertThat(e).isInstanceOf(MalformedPayload.class);
        }
    }

    /** The first line is the pattern, and the second the routing key. */
    static void topicPattern(byte[] input) {
        String[] lines = (new String(input, UTF_8) + "\n").split("\n", -1);
        boolean matches = TopicPattern.matches(lines[0], lines[1]);
        List<String> pattern = words(lines[0]);
        List<String> key = words(lines[1]);
        if (pattern.size() + key.size() <= 16) {
            assertThat(matches).isEqualTo(matchesByTrial(pattern, key));
        }
    }

    private static byte[] frame(AMQP.BasicProperties properties) throws IOException {
        return properties.toFrame(1, 0).getPayload();
    }

    private static Message receive(byte[] frame) throws IOException {
        HeaderNesting.limit(frame);
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(frame));
        in.readShort(); // The class's id.
        return AmqpMessages.message(new Envelope(1, false, "", "queue"), new AMQP.BasicProperties(in), new byte[0]);
    }

    private static List<String> words(String text) {
        return text.isEmpty() ? List.of() : List.of(text.split("\\.", -1));
    }

    private static boolean matchesByTrial(List<String> pattern, List<String> key) {
        if (pattern.isEmpty()) {
            return key.isEmpty();
        } else if (pattern.get(0).equals("#")) {
            return matchesByTrial(rest(pattern), key) || (!key.isEmpty() && matchesByTrial(pattern, rest(key)));
        }
        return !key.isEmpty()
                && List.of("*", key.get(0)).contains(pattern.get(0))
                && matchesByTrial(rest(pattern), rest(key));
    }

    private static List<String> rest(List<String> words) {
        return words.subList(1, words.size());
    }
}
