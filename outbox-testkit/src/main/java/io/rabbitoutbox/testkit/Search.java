package io.rabbitoutbox.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.Body;
import io.rabbitoutbox.CloudEvent;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.spi.TypeIdCodec;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.text.TopicPattern;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Looks for messages of a type. Its failures quote payloads, which a test's report may hold, unlike a log. */
final class Search<T> {
    private static final int SHOWN = 5;
    private static final int SHOWN_CHARS = 500;

    private final MessageType<T> type;
    private final List<Message> enqueued;

    Search(MessageType<T> type, List<Message> enqueued) {
        this.type = type;
        this.enqueued = enqueued;
    }

    static String destination(String exchange, String routingKey) {
        return Text.quote(routingKey) + " on exchange " + Text.quote(exchange);
    }

    List<T> payloads() {
        return ofType().map(this::decode).toList();
    }

    Message one(T payload) {
        Message expected = type.message(payload);
        T decoded = decode(expected);
        return single(
                "with the payload " + text(expected),
                message -> Arrays.equals(data(message), data(expected)) || passes(message, decoded::equals),
                expected.payload());
    }

    Message oneMatching(Predicate<? super T> test) {
        return single("whose payload passes the test", message -> passes(message, test), new byte[0]);
    }

    void none() {
        List<Message> found = ofType().toList();
        if (!found.isEmpty()) {
            throw new AssertionError(
                    "Expected no " + type + ", but found " + found.size() + ":" + list(found, message -> ""));
        }
    }

    private Message single(String condition, Predicate<Message> test, byte[] expected) {
        List<Message> found = ofType().filter(test).toList();
        if (found.size() == 1) {
            return found.get(0);
        }
        String start = "Expected one " + type + " " + condition + ", but ";
        if (!found.isEmpty()) {
            throw new AssertionError(start + "found " + found.size() + ":" + list(found, message -> ""));
        } else if (enqueued.isEmpty()) {
            throw new AssertionError(start + "nothing was enqueued. Did the transaction commit?");
        }
        List<Message> nearest = enqueued.stream()
                .sorted(Comparator.<Message>comparingInt(
                                message -> differences(message, test).size())
                        .thenComparing(message -> !isOfType(message))
                        .thenComparingInt(message -> distance(message.payload(), expected)))
                .toList();
        throw new AssertionError(start + "found none. The nearest misses:"
                + list(nearest, message -> " (other " + String.join(", ", differences(message, test)) + ")"));
    }

    private List<String> differences(Message message, Predicate<Message> test) {
        List<String> differences = new ArrayList<>();
        if (!message.exchange().equals(type.exchange().name())) {
            differences.add("exchange");
        }
        if (!hasName(message)) {
            differences.add("routing key");
        }
        try {
            if (!test.test(message)) {
                differences.add("payload");
            }
        } catch (RuntimeException e) {
            // Another type's payload can decode to something full of nulls, which the test does not expect.
            differences.add("payload");
        }
        return differences;
    }

    /** How many bytes lie between the start and the end that the two have in common. */
    private static int distance(byte[] one, byte[] other) {
        int start = Arrays.mismatch(one, other);
        if (start < 0) {
            return 0;
        }
        int end = 0;
        while (start + end < Math.min(one.length, other.length)
                && one[one.length - 1 - end] == other[other.length - 1 - end]) {
            end++;
        }
        return Math.max(one.length, other.length) - start - end;
    }

    private Stream<Message> ofType() {
        return enqueued.stream().filter(this::isOfType);
    }

    private boolean isOfType(Message message) {
        return message.exchange().equals(type.exchange().name()) && hasName(message) && !isOfNamesake(message);
    }

    private boolean isOfNamesake(Message message) {
        return type.codec() instanceof TypeIdCodec codec
                && message.headers().get(TypeIdCodec.HEADER) instanceof String id
                && !id.equals(codec.typeId());
    }

    /** A structured CloudEvent also has an id and a time, which differ between equal payloads. */
    private static byte[] data(Message message) {
        try {
            return CloudEvent.dataOf(Body.of(message)).message().payload();
        } catch (IOException e) {
            return message.payload();
        }
    }

    private boolean hasName(Message message) {
        return type.name().equals(message.type()) || TopicPattern.matches(type.name(), message.routingKey());
    }

    private boolean passes(Message message, Predicate<? super T> test) {
        T payload;
        try {
            payload = type.codec().read(Body.of(message));
        } catch (IOException | RuntimeException e) {
            return false;
        }
        return test.test(payload);
    }

    private T decode(Message message) {
        try {
            return type.codec().read(Body.of(message));
        } catch (IOException e) {
            throw new AssertionError("The codec of " + type + " cannot decode " + text(message), e);
        }
    }

    private static String list(List<Message> messages, Function<Message, String> remark) {
        return messages.stream()
                        .limit(SHOWN)
                        .map(message -> "\n  " + destination(message.exchange(), message.routingKey()) + ": "
                                + text(message) + remark.apply(message))
                        .collect(Collectors.joining())
                + (messages.size() > SHOWN ? "\n  and " + (messages.size() - SHOWN) + " more" : "");
    }

    private static String text(Message message) {
        return Text.storable(new String(message.payload(), UTF_8), SHOWN_CHARS);
    }
}
