package io.rabbitoutbox.systemtests.setup;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each builder reports all the mistakes of a description at once, and does no I/O to find them. */
class BuilderTest {
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    @AutoClose
    private final HikariDataSource unconfigured = new HikariDataSource();

    @AutoClose
    private final Rabbit rabbit = Rabbit.of("amqp://broker.invalid");

    private final JdbcStore store = JdbcStore.of(unconfigured);

    @Test
    void aSubscriptionListsEveryMistake() {
        assertRefused(
                () -> Subscription.builder("amq.stock", store, rabbit)
                        .concurrency(0)
                        .prefetch(0)
                        .batchSize(1001)
                        .retryDelays(FOREVER, FOREVER)
                        .retention(FOREVER)
                        .closeTimeout(ofSeconds(-1))
                        .stallThreshold(Duration.ZERO)
                        .handlerTimeout(ofSeconds(-1))
                        .ordered()
                        .withoutCollector()
                        .build(),
                "belong to the broker",
                "concurrency is 0",
                "prefetch is 0",
                "batchSize is 1001",
                "a retry delay is",
                "retention is",
                "closeTimeout",
                "stallThreshold is",
                "handlerTimeout is",
                "no handler",
                "needs its collector");
    }

    @Test
    void aRetentionShorterThanTheLadderIsRefused() {
        Subscription.Builder stock = Subscription.builder("stock", store, rabbit)
                .onAny(Codec.text(), (delivery, transaction) -> {})
                .retryDelays(ofHours(1), ofSeconds(1))
                .retryOn(IOException.class, ofSeconds(1), ofHours(1));

        assertRefused(() -> stock.retention(ofMinutes(90)).build(), "retention is 90m but the ladder lasts 2h");
        assertRefused(() -> stock.retention(FOREVER).build(), "retention is", "10 years");
    }

    @Test
    void aRelayListsEveryMistake() {
        assertRefused(
                () -> Relay.builder(store, rabbit)
                        .partitions(257)
                        .retryDelays(Duration.ZERO)
                        .closeTimeout(ofSeconds(-1))
                        .declare(Exchange.topic("x"), Exchange.direct("x"))
                        .build(),
                "partitions is 257",
                "a retry delay is",
                "closeTimeout",
                "described in two ways");
    }

    @Test
    void aStoreAndABrokerListEveryMistake() throws Exception {
        assertRefused(
                () -> JdbcStore.builder(unconfigured)
                        .schema("a;b")
                        .tablePrefix("9")
                        .maxPayloadBytes(0)
                        .name("\n")
                        .build(),
                "schema is 'a;b'",
                "tablePrefix is '9'",
                "maxPayloadBytes is 0",
                "control character");
        Rabbit.Builder plain = Rabbit.builder("amqp://broker.invalid")
                .confirmTimeout(Duration.ZERO)
                .tls(SSLContext.getDefault());
        assertRefused(plain::build, "confirmTimeout is", "amqps://");
    }

    private static void assertRefused(Runnable build, String... mistakes) {
        assertThatIllegalArgumentException().isThrownBy(build::run).withMessageContainingAll(mistakes);
    }
}
