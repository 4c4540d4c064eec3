package io.rabbitoutbox.systemtests.contained;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

/** On a classic queue, one redelivery makes a message suspect of killing its consumers. */
class CrashSuspectTest {
    @Test
    void aSuspectRunsAloneWithItsStartNotedAndIsParkedAfterThreeStartsWithNoEnd() throws Exception {
        try (Service service = new Service(Engine.H2);
                PlainClient client = new PlainClient()) {
            String queue = client.queue();
            for (String id : new String[] {"innocent", "killer", "a", "b", "c"}) {
                client.publish("", queue, PlainClient.withId(id), "");
            }
            client.channel.basicGet(queue, false);
            client.channel.basicNack(
                    client.channel.basicGet(queue, false).getEnvelope().getDeliveryTag(), true, true);
            Service.eventually().until(() -> client.depth(queue) == 5);
            service.execute(
                    "INSERT INTO outbox_suspect VALUES (?, 'killer', 3, TIMESTAMP '2200-01-01 00:00:00')", queue);
            Set<String> running = ConcurrentHashMap.newKeySet();
            Map<String, Set<String>> ranTogether = new ConcurrentHashMap<>();
            Map<String, Long> notes = new ConcurrentHashMap<>();

            service.start(service.subscription(queue)
                    .queue(WorkQueue.existing(queue))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        running.add(delivery.id());
                        Thread.sleep(300);
                        ranTogether.put(delivery.id(), Set.copyOf(running));
                        notes.put(
                                delivery.id(),
                                service.rows("outbox_suspect WHERE message_id = '" + delivery.id() + "'"));
                        Thread.sleep(300);
                        running.remove(delivery.id());
                    }));

            assertThat(service.awaitParked(1).get(0))
                    .extracting(ParkedMessage::messageId, ParkedMessage::cause)
                    .containsExactly("killer", ParkCause.CRASHED);
            Service.eventually().until(() -> service.count("handled") == 4 && service.rows("outbox_suspect") == 0);
            assertThat(ranTogether.get("innocent")).containsExactly("innocent");
            assertThat(notes).isEqualTo(Map.of("innocent", 1L, "a", 0L, "b", 0L, "c", 0L));
        }
    }
}
