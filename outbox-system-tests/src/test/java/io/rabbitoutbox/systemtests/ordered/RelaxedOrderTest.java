package io.rabbitoutbox.systemtests.ordered;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** An exchange that lets one key have many unconfirmed messages. */
class RelaxedOrderTest {
    private final Exchange exchange = Exchange.direct(Service.unique("x"))
            .withUnroutable(Unroutable.RETRY)
            .withRelaxedOrder();

    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose
    private final Service service = new Service(Engine.POSTGRES);

    @Test
    void keepsTheOrderWhileTheBrokerTakesEverything() throws Exception {
        Exchange other = Exchange.direct(Service.unique("y")).withRelaxedOrder();
        service.start(service.relay().declare(exchange).declare(other));
        String queue = client.queueBoundTo(exchange.name(), "bound");
        client.channel.queueBind(queue, other.name(), "bound");
        List<PlainClient.Got> got = client.listen(queue);
        List<String> texts = IntStream.range(0, 6000).mapToObj(String::valueOf).toList();

        service.enqueue(texts.stream()
                .map(text -> keyed(text.endsWith("77") && text.startsWith("5") ? other : exchange, "bound", text))
                .toList());

        Service.eventually().until(() -> got.size() >= texts.size());
        assertThat(PlainClient.texts(got)).isEqualTo(texts);
        assertThat(service.count("overtaken")).isZero();
    }

    @Test
    void countsWhatIsOvertakenAndThenHoldsTheKeyBehindTheRefusedMessage() throws Exception {
        TcpProxy link = service.own(
                TcpProxy.to(Servers.rabbit().host(), Servers.rabbit().port()));
        Rabbit distant = service.own(Rabbit.of(Servers.rabbit().uriVia(link.port())));
        service.start(Relay.builder(service.store, distant)
                .declare(exchange)
                .retryDelays(Collections.nCopies(500, ofMillis(100)).toArray(Duration[]::new)));
        String queue = client.queueBoundTo(exchange.name(), "bound");
        List<PlainClient.Got> got = client.listen(queue);
        // All three are then published before the first answer comes.
        link.delay(ofMillis(150));
        service.enqueue(keyed(exchange, "bound", "0"), keyed(exchange, "unbound", "1"), keyed(exchange, "bound", "2"));
        Service.eventually().until(() -> service.rows("outbox_relay_hold") == 1);
        link.delay(Duration.ZERO);

        service.enqueue(keyed(exchange, "bound", "3"));
        Service.eventually().until(() -> service.rows("outbox_message WHERE hold_id IS NOT NULL") == 2);
        long returned = service.count("returned");
        Service.eventually().until(() -> service.count("returned") >= returned + 2);
        assertThat(PlainClient.texts(got)).containsExactly("0", "2");
        client.channel.queueBind(queue, exchange.name(), "unbound");

        Service.eventually()
                .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("0", "2", "1", "3"));
        assertThat(service.count("overtaken")).isEqualTo(1);
    }

    private static Message keyed(Exchange to, String routingKey, String text) {
        return Messages.to(to, routingKey, text).withOrderingKey("key");
    }
}
