package io.rabbitoutbox.systemtests.operations;

import static io.rabbitoutbox.systemtests.support.Messages.labels;
import static io.rabbitoutbox.systemtests.support.Messages.numbered;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static io.rabbitoutbox.systemtests.support.Service.unique;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.control.BindingInfo;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.control.Retired;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What a subscription leaves behind when it changes, and retiring that. */
class RetireTest {
    private final String name = unique("retire");
    private final Exchange exchange = Exchange.topic(unique("orders"));
    private final MessageType<String> placed = MessageType.of(exchange, "placed", Codec.text());
    private final MessageType<String> viewed = MessageType.of(exchange, "viewed", Codec.text());
    private final List<String> handled = new CopyOnWriteArrayList<>();

    @Test
    void moveToOrderedStrandsRetriesAndFillsTheOldQueueUntilItIsRetired() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.POSTGRES));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store, service.rabbit);
            Subscription old = service.start(service.subscription(name)
                    .retryDelays(ofHours(1))
                    .on(viewed, this::note)
                    .on(placed, (delivery, transaction) -> {
                        if (Integer.parseInt(delivery.payload().substring(1)) % 4 == 0) {
                            throw new IllegalStateException("not yet");
                        }
                        note(delivery, transaction);
                    }));
            service.start(service.relay());
            service.enqueue(numbered(20, n -> placed.message("m" + n)));
            eventually().until(() -> handled.size() == 15 && service.count("retried") == 5);
            service.start(service.subscription(name)
                    .ordered()
                    .queue(WorkQueue.quorum(name + "-2"))
                    .on(placed, this::note));

            assertThat(control.subscriptions().get(0).instances()).hasSize(2);
            assertThat(control.retire(name).queues())
                    .as("while an old instance runs")
                    .isEmpty();

            control.pause(name);
            eventually().until(() -> old.health().isPaused() && client.channel.consumerCount(name + ".due") == 0);
            control.retryNow(name);
            stop(old, control, 1);
            control.resume(name);
            service.enqueue(placed.message("m20"));
            eventually()
                    .until(() -> handled.size() == 16 && client.depth(name) == 1 && client.depth(name + ".due") == 5);
            SubscriptionInfo info = control.subscriptions().get(0);
            assertThat(info.leftQueues())
                    .extracting(QueueInfo::name)
                    .containsExactly(name, name + ".retry.1h", name + ".due", name + ".dead");
            assertThat(info.leftBindings()).extracting(BindingInfo::key).containsExactly("viewed", "placed");

            Retired retired = control.retire(name);

            assertThat(List.of(retired.moved(), retired.parked())).containsExactly(6L, 0L);
            eventually().until(() -> handled.size() == 21 && service.count("duplicate") == 1);
            assertThat(handled).containsExactlyInAnyOrderElementsOf(labels("m", 21));
            assertThat(retired.queues()).hasSize(4).allMatch(queue -> isGone(service, queue));
            assertThat(control.subscriptions().get(0).leftQueues()).isEmpty();
        }
    }

    @Test
    void bindingWhoseHandlerIsGoneIsRemovedAndTheQueueStays() {
        try (Service service = new Service(Engine.chosenOr(Engine.MYSQL))) {
            Control control = Control.of(service.store, service.rabbit);
            stop(service.start(service.subscription(name).on(placed, this::note).on(viewed, this::note)), control, 0);
            service.start(service.subscription(name).on(placed, this::note));
            service.start(service.relay().declare(exchange));

            Retired retired = control.retire(name);
            service.enqueue(viewed.message("viewed"), placed.message("placed"));

            assertThat(retired.queues()).isEmpty();
            assertThat(retired.bindings()).extracting(BindingInfo::key).containsExactly("viewed");
            assertThat(service.awaitParked(1).get(0).cause()).isEqualTo(ParkCause.CAPTURED);
            eventually().until(() -> handled.equals(List.of("placed")));
            assertThatThrownBy(() -> control.retireEntirely(name)).hasMessageContaining("is running");
        }
    }

    @Test
    void copiesThatTheInboxMayHaveForgottenAreParkedAndAQueueWithAConsumerIsKept() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.MARIADB));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store, service.rabbit);
            stop(service.start(service.subscription(name).on(placed, this::note)), control, 0);
            service.start(service.subscription(name)
                    .queue(WorkQueue.quorum(name + "-2"))
                    .retention(ofSeconds(1))
                    .on(placed, this::note));
            try (PlainClient stranger = new PlainClient()) {
                stranger.listen(name);
                assertThatThrownBy(() -> control.retire(name)).hasMessageContaining("has a consumer");
            }
            eventually().until(() -> client.channel.consumerCount(name) == 0);
            client.publish("", name, PlainClient.withId("old"), "old");

            Retired retired = control.retire(name);

            assertThat(List.of(retired.moved(), retired.parked())).containsExactly(0L, 1L);
            assertThat(service.parked())
                    .singleElement()
                    .satisfies(parked -> assertThat(parked.subscription()).isEqualTo(name));
        }
    }

    /** The pause leaves the old queue without a consumer, so only the records show that it is in use. */
    @Test
    void rollbackInTheMiddleOfRetiringKeepsItsMessages() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.H2));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store);
            Subscription.Builder old =
                    service.subscription(name).withoutCollector().on(placed, this::note);
            stop(service.start(old), control, 0);
            control.pause(name);
            service.start(service.subscription(name)
                    .queue(WorkQueue.quorum(name + "-2"))
                    .on(placed, this::note));
            client.publish("", name, PlainClient.withId("old"), "old");
            eventually().until(() -> client.depth(name) == 1);
            Control overtaken = Control.of(service.store, beforeFirstUse(service.rabbit, () -> service.start(old)));

            assertThatThrownBy(() -> overtaken.retire(name)).hasMessageContaining("in use again");

            assertThat(List.of(client.depth(name), client.depth(name + "-2"))).containsExactly(1L, 0L);
        }
    }

    @Test
    void retiringEntirelyCanBeRunAgainWhenItHasFailedAtThePause() {
        try (Service service = new Service(Engine.H2)) {
            Control control = Control.of(service.store, service.rabbit);
            stop(service.start(service.subscription(name).on(placed, this::note)), control, 0);
            control.pause(name);
            service.execute("ALTER TABLE outbox_pause RENAME TO away");
            assertThatThrownBy(() -> control.retireEntirely(name)).isInstanceOf(OutboxException.class);
            service.execute("ALTER TABLE away RENAME TO outbox_pause");

            assertThat(control.retireEntirely(name).queues()).hasSize(4).allMatch(queue -> isGone(service, queue));
            assertThat(control.subscriptions()).isEmpty();
        }
    }

    /** Retiring turns to the broker once it has read the records. */
    private static Broker beforeFirstUse(Broker broker, Runnable action) {
        AtomicBoolean used = new AtomicBoolean();
        return new Broker() {
            @Override
            public <T> T port(Class<T> type) {
                if (!used.getAndSet(true)) {
                    action.run();
                }
                return broker.port(type);
            }
        };
    }

    private static void stop(Subscription instance, Control control, int instancesLeft) {
        instance.close();
        eventually().until(() -> control.subscriptions().get(0).instances().size() == instancesLeft);
    }

    private void note(Delivery<String> delivery, Connection transaction) {
        handled.add(delivery.payload());
    }

    private static boolean isGone(Service service, QueueInfo queue) {
        return service.rabbit.port(Inspector.class).depth(queue.name()).isEmpty();
    }
}
