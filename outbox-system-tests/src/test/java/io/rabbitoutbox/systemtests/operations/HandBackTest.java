package io.rabbitoutbox.systemtests.operations;

import static io.rabbitoutbox.systemtests.support.PlainClient.withId;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Going back from a subscription to a consumer that knows only its queue. */
class HandBackTest {
    private final String queue = Service.unique("q");

    @Test
    void whatWaitsAnywhereReturnsAsItWasSentUnlessItHasBeenHandled() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.H2));
                PlainClient client = new PlainClient()) {
            Subscription subscription = service.start(service.subscription(queue)
                    .ordered()
                    .retryDelays(ofHours(1))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (delivery.payload().equals("key0")) {
                            throw new PermanentFailure("parked");
                        } else if (!delivery.payload().equals("good")) {
                            throw new IOException("retried");
                        }
                    }));
            List<String> keyed = Messages.labels("key", 150);
            for (String label : keyed) {
                client.publish("", queue, withId(label).headers(Map.of("outbox-ordering-key", "k")), label);
            }
            client.publish("", queue, withId("held").headers(Map.of("outbox-ordering-key", "other")), "held");
            client.publish(
                    "", queue, withId("rung").headers(Map.of("tenant", "t")).expiration("3600000"), "rung");
            client.publish("", queue, withId("twice"), "its duplicate is handled");
            client.publish("", queue, withId(null), "no id");
            eventually().until(() -> service.count("retried") == 3 && service.rows("outbox_held_message") == 150);
            client.publish("", queue, withId("twice"), "good");
            eventually()
                    .until(() ->
                            service.count("handled") == 1 && service.parked().size() == 2);
            Control control = afterClosing(subscription, service);
            client.publish("", queue + ".due", withId("due"), "due");

            assertThat(control.handBack(queue)).isEqualTo(154);

            List<PlainClient.Got> got = client.listen(queue);
            eventually().until(() -> got.size() == 154);
            assertThat(PlainClient.texts(got))
                    .contains("held", "rung", "no id", "due")
                    .containsSubsequence(keyed);
            assertThat(got.get(PlainClient.texts(got).indexOf("rung")).properties())
                    .satisfies(properties -> {
                        assertThat(properties.getMessageId()).isEqualTo("rung");
                        assertThat(properties.getHeaders())
                                .containsKey("tenant")
                                .doesNotContainKey("outbox-retry");
                        assertThat(properties.getExpiration()).isNull();
                    });
            assertThat(List.of("outbox_parked", "outbox_held_message", "outbox_subscription_hold"))
                    .allMatch(table -> service.rows(table) == 0);
            assertThat(client.depth(queue + ".retry.1h") + client.depth(queue + ".due"))
                    .isZero();
        }
    }

    @Test
    void aMessageThatTheQueueDoesNotTakeIsKept() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.H2));
                PlainClient client = new PlainClient()) {
            client.publish("", client.queue(queue, Map.of()), withId(null), "no id");
            Subscription subscription = service.start(service.subscription(queue)
                    .queue(WorkQueue.existing(queue))
                    .onAny(Codec.text(), (delivery, transaction) -> {}));
            service.awaitParked(1);
            Control control = afterClosing(subscription, service);
            client.channel.queueDelete(queue);

            assertThatThrownBy(() -> control.handBack(queue)).hasMessageContaining("has not taken a message");
            assertThat(service.rows("outbox_held_message")).isOne();
        }
    }

    private static Control afterClosing(Subscription subscription, Service service) {
        Control control = Control.of(service.store, service.rabbit);
        subscription.close();
        eventually().until(() -> control.subscriptions().get(0).instances().isEmpty());
        return control;
    }
}
