package io.rabbitoutbox.systemtests.bounded;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.NoOpMetricsCollector;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** More exchanges than channels. With {@code -Dbacklog} there are 5,000, and the rates are compared with that of one. */
class ManyExchangesTest {
    private static final boolean FULL_SIZE = Integer.getInteger("backlog") != null;
    private static final int EXCHANGES = FULL_SIZE ? 5000 : 200;
    private static final int ROWS = FULL_SIZE ? 8000 : 1000;

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("many");

    @Test
    void theyShareAFewChannels() throws Exception {
        declare(EXCHANGES, FULL_SIZE ? "quorum" : "classic");
        for (int exchanges : FULL_SIZE ? List.of(1, 5000, 1, 200, 1000, 5000, 1, 5000, 1, 5000) : List.of(EXCHANGES)) {
            assertThat(channelsToDrain(exchanges)).isBetween(1, 40);
        }
    }

    @Test
    void aMissingOneOnASharedChannelIsChargedAloneAndRepeatsNoOtherMessageTwice() throws Exception {
        declare(100, "classic");
        List<PlainClient.Got> got = client.listen(queue);
        try (Service service = new Service(Engine.H2)) {
            service.enqueue(Messages.numbered(
                    400,
                    n -> Message.to(
                            n % 50 == 49 ? "typo" + n : queue + n % 100,
                            "",
                            ("m" + n).getBytes(StandardCharsets.UTF_8))));

            // With no retry delays, a single wrong charge would park an innocent message.
            service.start(service.relay().retryDelays());

            service.awaitEmptyOutbox();
            assertThat(service.parked())
                    .extracting(ParkedMessage::error)
                    .hasSize(8)
                    .allMatch(error -> error.contains("no exchange 'typo"));
            Service.eventually()
                    .until(() ->
                            Messages.firstArrivals(PlainClient.texts(got), "m").size() == 392);
            List<String> texts = PlainClient.texts(got);
            assertThat(texts).allMatch(text -> Collections.frequency(texts, text) <= 2);
        }
    }

    /** They look at their bindings every 3 s, so a message that is rejected before then was sent too early. */
    @Test
    void deletedOnesAllWaitForSubscriptionsToBindAgain() throws Exception {
        int exchanges = 160;
        declare(exchanges, "classic");
        List<Message> messages = Messages.numbered(exchanges, n -> Message.to(queue + n, "", new byte[0]));
        try (Service service = new Service(Engine.H2)) {
            service.start(service.relay().retryDelays());
            service.enqueue(messages);
            service.awaitEmptyOutbox();
            for (int n = 0; n < exchanges; n++) {
                client.channel.exchangeDelete(queue + n);
            }
            long start = System.nanoTime();

            service.enqueue(messages);

            Service.eventually()
                    .until(() -> service.count("nacked") >= 3L * exchanges || service.count("rejected") > 0);
            if (service.count("rejected") > 0) {
                assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(3));
            }
        }
    }

    private void declare(int exchanges, String queueType) throws IOException {
        client.queue(queue, Map.of("x-queue-type", queueType));
        for (int n = 0; n < exchanges; n++) {
            client.channel.exchangeDeclare(queue + n, "fanout");
            client.channel.queueBind(queue, queue + n, "");
        }
    }

    private int channelsToDrain(int exchanges) throws IOException {
        AtomicInteger channels = new AtomicInteger();
        Rabbit rabbit = Rabbit.builder(Servers.rabbit().uri())
                .customizeConnectionFactory(factory -> factory.setMetricsCollector(new NoOpMetricsCollector() {
                    @Override
                    public void newChannel(Channel channel) {
                        if (channel.getConnection().getClientProvidedName().contains("publishing")) {
                            channels.incrementAndGet();
                        }
                    }
                }))
                .build();
        try (Service service = new Service(Engine.valueOf(System.getProperty("engine", "POSTGRES")), rabbit)) {
            Relay relay = service.start(service.relay().retryDelays());
            service.enqueue(Messages.numbered(ROWS, n -> Message.to(queue + n % exchanges, "", new byte[256])));
            long start = System.nanoTime();

            Service.eventually().pollInterval(Duration.ofMillis(5)).until(() -> service.count("confirmed") == ROWS);

            System.out.printf(
                    "%s, %,d rows over %,d exchanges: %,.0f/s%n",
                    service.engine, ROWS, exchanges, ROWS * 1e9 / (System.nanoTime() - start));
            assertThat(relay.health().isUp()).isTrue();
            Service.eventually().until(() -> client.depth(queue) == ROWS);
            client.channel.queuePurge(queue);
            return channels.get();
        }
    }
}
