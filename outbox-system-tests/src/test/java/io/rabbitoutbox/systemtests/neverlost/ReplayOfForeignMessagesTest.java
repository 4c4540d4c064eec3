package io.rabbitoutbox.systemtests.neverlost;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever the broker has delivered can be stored and replayed, also if an enqueue would have refused it. */
class ReplayOfForeignMessagesTest {
    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MYSQL"})
    @SuppressWarnings("JavaUtilDate") // The client's type.
    void capturedMessagesGoOutAgainAsTheyCame(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                PlainClient client = new PlainClient()) {
            Exchange exchange = Exchange.topic(Service.unique("x"));
            service.start(service.relay().declare(exchange));
            Date inMilliseconds = new Date(1_700_000_000_000L * 1000);
            Object nested = "deep";
            for (int depth = 0; depth < 20; depth++) {
                nested = List.of(nested);
            }
            Map<String, Object> headers =
                    Map.of("large", "x".repeat(100_000), "nested", nested, "outbox-ordering-key", List.of());
            client.publish(exchange.name(), "k", PlainClient.withId("millis").timestamp(inMilliseconds), "");
            client.publish(
                    exchange.name(), "k", PlainClient.withId("before-1970").timestamp(new Date(-1000)), "");
            client.publish(exchange.name(), "k", PlainClient.withId("headers").headers(headers), "");
            client.publish(
                    exchange.name(), "k", PlainClient.withId("not text \uFFFD").contentType(""), "");
            service.awaitParked(4);
            List<PlainClient.Got> got = client.listen(client.queueBoundTo(exchange.name(), "k"));
            service.parking.replay(ParkedFilter.all());

            Service.eventually()
                    .untilAsserted(() -> assertThat(List.copyOf(got))
                            .extracting(one -> one.properties().getMessageId())
                            .containsExactlyInAnyOrder("millis", "before-1970", "headers", "not text \uFFFD"));
            Map<String, AMQP.BasicProperties> byId = got.stream()
                    .map(PlainClient.Got::properties)
                    .collect(Collectors.toMap(AMQP.BasicProperties::getMessageId, properties -> properties));
            assertThat(byId.get("millis").getTimestamp()).isEqualTo(inMilliseconds);
            assertThat(byId.get("headers").getHeaders()).containsKeys("large", "nested", "outbox-ordering-key");
            assertThat(byId.get("not text \uFFFD").getContentType()).isEmpty();
        }
    }

    @Test
    void aHandlerCanForwardATimestampInMilliseconds() throws Exception {
        try (Service service = new Service(Engine.H2);
                PlainClient client = new PlainClient()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            Instant far = Instant.ofEpochSecond(1_700_000_000_000L);
            service.start(service.relay());
            service.enqueue(Messages.toQueue(queue, "").withTimestamp(far));

            Service.eventually().until(() -> got.size() == 1);
            assertThat(got.get(0).properties().getTimestamp().toInstant()).isEqualTo(far);
        }
    }
}
