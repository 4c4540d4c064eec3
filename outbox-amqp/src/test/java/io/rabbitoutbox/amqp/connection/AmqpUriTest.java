package io.rabbitoutbox.amqp.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.rabbitmq.client.Address;
import io.rabbitoutbox.amqp.Rabbit;
import java.net.URLEncoder;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded properties of the URI's parser. Nothing here connects. */
class AmqpUriTest {
    private static final List<String> PIECES =
            List.of("a", "Z", "9", ":", "@", "/", "?", "#", "%", "+", " ", ",", "[", "]", "é", "\uD83D\uDC07", "\n");

    private final Random random = new Random(1);

    @Test
    void whatIsPercentEncodedComesBack() {
        List<String> hosts = List.of("broker", "my_broker", "a.b-c.test", "127.0.0.1", "[::1]");
        for (int n = 0; n < 3000; n++) {
            boolean tls = random.nextBoolean();
            String user = text();
            String password = text();
            String virtualHost = text();
            String first = hosts.get(random.nextInt(hosts.size()));
            int port = 1 + random.nextInt(65_535);

            AmqpUri uri = AmqpUri.parse("%s://%s:%s@%s:%s,second/%s?heartbeat=5"
                    .formatted(
                            tls ? "amqps" : "amqp",
                            encoded(user),
                            encoded(password),
                            first,
                            port,
                            encoded(virtualHost)));

            List<Address> addresses = List.of(
                    new Address(first.replaceAll("[\\[\\]]", ""), port), new Address("second", tls ? 5671 : 5672));
            assertThat(uri).isEqualTo(new AmqpUri(tls, user, password, addresses, virtualHost, "heartbeat=5"));
        }
    }

    @Test
    void aPasswordThatIsNotEncodedNeverShowsInAnErrorOrAnAddress() {
        int refused = 0;
        for (int n = 0; n < 10_000; n++) {
            String uri = "amqp://user:" + text() + "secret" + text() + "@broker" + (random.nextBoolean() ? "" : text());
            try {
                AmqpUri parsed = AmqpUri.parse(uri);
                assertThat(List.of(parsed.toString(), parsed.user(), parsed.virtualHost()))
                        .as(uri)
                        .noneMatch(shown -> shown.contains("secret"));
            } catch (IllegalArgumentException e) {
                refused++;
                assertThat(e)
                        .hasMessageStartingWith("The AMQP URI is not valid")
                        .hasMessageNotContaining("secret")
                        .hasNoCause();
            }
        }
        assertThat(refused).isBetween(1000, 9900);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "amqp://broker",
                "amqp://broker/",
                "amqp://broker//",
                "amqp://broker/%2F",
                " AMQP://broker:5672/\n"
            })
    void noPathAndATrailingSlashBothMeanTheDefaultVirtualHost(String uri) {
        assertThat(AmqpUri.parse(uri).virtualHost()).isEqualTo("/");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "broker",
                "http://broker",
                "amqp://broker:65536",
                "amqp://broker,",
                "amqp://a,,b",
                "amqp://broker///",
                "amqp://broker?heartbeat=soon"
            })
    void whatCannotMeanWhatItSaysIsRefused(String uri) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Rabbit.of(uri))
                .withMessageStartingWith("The AMQP URI is not valid");
    }

    private String text() {
        return random.ints(1 + random.nextInt(3), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
