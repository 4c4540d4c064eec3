package io.rabbitoutbox.spring;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.core.TopicExchange;
import org.springframework.amqp.rabbit.annotation.RabbitHandler;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.amqp.support.converter.AbstractMessageConverter;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;

/** Each step of the manual's move from Spring AMQP and back, while messages flow. */
class MovingTest {
    private static final int EACH_STEP = 20;

    public record Packed(int number) {}

    public record Weighed(int number) {}

    /** What the service had before. */
    static class Before {
        @Bean
        Declarables topology() {
            TopicExchange exchange = new TopicExchange("parcels");
            Queue labels = QueueBuilder.durable("labels")
                    .deadLetterExchange("")
                    .deadLetterRoutingKey("labels.dlq")
                    .build();
            return new Declarables(
                    exchange,
                    labels,
                    new Queue("labels.dlq"),
                    BindingBuilder.bind(labels).to(exchange).with("parcel"));
        }

        @Bean
        MessageConverter converter() throws ReflectiveOperationException {
            AbstractMessageConverter converter = ConverterCodecTest.json();
            converter.setCreateMessageIds(true);
            return converter;
        }
    }

    /** Both classes have one routing key, so only {@code __TypeId__} tells them apart. */
    @RabbitListener(queues = "labels")
    static class OldListener {
        final List<Object> handled = new CopyOnWriteArrayList<>();

        @RabbitHandler
        void on(Packed packed) {
            handled.add(packed);
        }

        @RabbitHandler
        void on(Weighed weighed) {
            handled.add(weighed);
        }
    }

    static class Types {
        static final Exchange PARCELS = Exchange.topic("parcels").shared();

        @Bean
        MessageType<Packed> packed(MessageConverter converter) {
            return MessageType.of(PARCELS, "parcel", ConverterCodec.of(Packed.class, converter));
        }

        @Bean
        MessageType<Weighed> weighed(MessageConverter converter) {
            return MessageType.of(PARCELS, "parcel", ConverterCodec.of(Weighed.class, converter));
        }
    }

    static class NewListener {
        @Autowired
        Labels labels;

        @Bean
        static WorkQueue labelsWorkQueue() {
            return WorkQueue.existing("labels");
        }

        @OutboxListener("labels")
        void on(Packed packed) {
            labels.print(packed);
        }

        @OutboxListener("labels")
        void on(Weighed weighed) {
            labels.handled.add(weighed);
        }
    }

    /** Once it is broken, it leaves messages in a rung, in a hold and in the parking table. */
    static class Labels {
        final List<Object> handled = new CopyOnWriteArrayList<>();
        final List<Object> failed = new CopyOnWriteArrayList<>();
        volatile boolean broken;

        void print(Packed packed) {
            if (broken) {
                failed.add(packed);
                throw switch (packed.number() % 3) {
                    case 0 -> new IllegalStateException("for a rung");
                    case 1 -> new RetryLater(ofHours(1), "for a hold");
                    default -> new PermanentFailure("to be parked");
                };
            }
            handled.add(packed);
        }
    }

    private final List<Object> sent = new CopyOnWriteArrayList<>();
    private volatile Consumer<Object> producer;

    @Test
    void producersAndConsumersMoveOverAndBackAndNothingIsLost() throws Exception {
        ScheduledExecutorService traffic = Executors.newSingleThreadScheduledExecutor();
        try (Database database = Servers.postgres().newDatabase();
                Host old = Host.of("Rabbit", Before.class, Types.class, OldListener.class)
                        .on(database)
                        .start()) {
            RabbitTemplate template = old.bean(RabbitTemplate.class);
            OutboxTemplate outbox = old.bean(OutboxTemplate.class);
            Control control = Control.of(old.bean(Store.class), old.bean(Broker.class));
            RabbitListenerEndpointRegistry oldListeners = old.bean(RabbitListenerEndpointRegistry.class);
            List<Object> byOld = old.bean(OldListener.class).handled;
            Labels labels = new Labels();
            Consumer<Object> byTemplate = event -> template.convertAndSend("parcels", "parcel", event);
            Consumer<Object> byOutbox =
                    event -> old.transactions().executeWithoutResult(status -> outbox.enqueue(event));

            producer = byTemplate;
            Future<?> flow = traffic.scheduleWithFixedDelay(this::sendNext, 0, 10, TimeUnit.MILLISECONDS);
            awaitNext(byOld);
            producer = byOutbox;
            awaitNext(byOld);

            try (Host moved = Host.of("Rabbit", Before.class, Types.class, NewListener.class)
                    .withBean("printer", Labels.class, labels)
                    .with("outbox.subscriptions.defaults.retry-delays", "1h")
                    .on(database)
                    .start()) {
                awaitNext(byOld, labels.handled);
                oldListeners.stop();
                awaitNext(labels.handled);
                producer = byTemplate;
                awaitNext(labels.handled);

                template.send(
                        "parcels",
                        "parcel",
                        MessageBuilder.withBody(new byte[] {7}).build());
                assertThat(template.receive("labels.dlq", 60_000).getBody()).containsExactly(7);
                assertThat(moved.bean(Parking.class).discard(ParkedFilter.all().withCause(ParkCause.NO_ID)))
                        .isOne();

                labels.broken = true;
                Host.eventually().until(() -> labels.failed.size() >= 9);
                assertThatThrownBy(() -> control.handBack("labels")).hasMessageContaining("is running");
                oldListeners.start();
            }
            assertThat(old.rows("outbox_parked")).isPositive();
            assertThat(old.rows("outbox_held_message")).isPositive();
            Host.eventually()
                    .until(() -> control.subscriptions().get(0).instances().isEmpty());
            assertThat(control.handBack("labels")).isPositive();
            assertThat(control.retireEntirely("labels").queues())
                    .extracting(QueueInfo::name)
                    .containsExactly("labels.retry.1h", "labels.due");
            awaitNext(byOld);

            assertThat(flow.isDone()).isFalse();
            traffic.shutdown();
            assertThat(traffic.awaitTermination(60, TimeUnit.SECONDS)).isTrue();
            Host.eventually()
                    .untilAsserted(() -> assertThat(sent)
                            .filteredOn(event -> !byOld.contains(event) && !labels.handled.contains(event))
                            .isEmpty());
            assertThat(byOld).containsAll(labels.failed);
            assertThat(old.rows("outbox_parked") + old.rows("outbox_held_message"))
                    .isZero();
            assertThat(template.receive("labels.dlq")).isNull();
        } finally {
            traffic.shutdownNow();
        }
    }

    private void sendNext() {
        Object event = sent.size() % 2 == 0 ? new Packed(sent.size()) : new Weighed(sent.size());
        producer.accept(event);
        sent.add(event);
    }

    /** Waits until each of the listeners has handled some of what is sent from now on. */
    private void awaitNext(List<?>... listeners) {
        int from = sent.size() + 1;
        Host.eventually().until(() -> {
            List<Object> all = List.copyOf(sent);
            List<Object> later = all.subList(Math.min(from, all.size()), all.size());
            return List.of(listeners).stream()
                    .allMatch(handled ->
                            later.stream().filter(handled::contains).count() >= EACH_STEP / listeners.length);
        });
    }
}
