package io.rabbitoutbox.systemtests.operations;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Tag;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Metrics and the trace context. */
class ObservabilityTest {
    @Test
    void gaugesShowTheBacklogAndItsAgeAndTagsStayBounded() throws Exception {
        try (Service service = new Service(Engine.POSTGRES);
                PlainClient client = new PlainClient()) {
            String queue = client.queue();
            service.enqueue(Messages.numbered(50, n -> Messages.toQueue("nowhere" + n, "")));
            service.enqueue(
                    Messages.toQueue(queue, ""), Messages.toQueue(queue, "").withDelay(ofHours(1)));
            service.execute("UPDATE outbox_message SET created_at = created_at - interval '10 minutes'");
            service.start(service.relay().retryDelays(ofHours(1)));

            Service.eventually()
                    .until(() -> service.meters
                                    .get("outbox.pending.messages")
                                    .gauge()
                                    .value()
                            == 50);
            assertThat(service.meters.get("outbox.oldest.age").gauge().value()).isBetween(600.0, 700.0);
            assertThat(service.meters.get("outbox.confirm.time").timer().count())
                    .isOne();
            assertThat(Stream.of("enqueued", "confirmed", "returned", "nacked", "unknown")
                            .map(service::count))
                    .containsExactly(52L, 1L, 50L, 0L, 0L);
            assertThat(service.meters.getMeters())
                    .flatExtracting(meter -> meter.getId().getTags())
                    .containsOnly(Tag.of("outbox", "outbox"));

            service.execute("DELETE FROM outbox_message");
            System.gc();
            Service.eventually()
                    .until(() -> service.meters.get("outbox.oldest.age").gauge().value() == 0);
        }
    }

    @Test
    void theTraceOfTheEnqueueReachesTheHandlerThroughRetryAndReplay() {
        String traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
        List<String> extracted = new CopyOnWriteArrayList<>();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onStart(Observation.Context context) {
                if (context instanceof SenderContext<?> sender) {
                    inject(sender, traceparent);
                } else {
                    extracted.add(extract((ReceiverContext<?>) context));
                }
            }
        });
        try (Service service = new Service(Engine.H2)) {
            JdbcStore store = JdbcStore.builder(service.pool)
                    .meterRegistry(service.meters)
                    .observationRegistry(observations)
                    .build();
            String queue = Service.unique("s");
            service.start(Subscription.builder(queue, store, service.rabbit)
                    .retryDelays(ofMillis(10))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (extracted.size() < 3 || observations.getCurrentObservation() == null) {
                            throw new IOException();
                        }
                    }));
            service.start(service.relay());
            service.commit(transaction -> Outbox.of(store).enqueue(transaction, Messages.toQueue(queue, "")));
            service.awaitParked(1);
            service.parking.replay(ParkedFilter.all());

            Service.eventually().until(() -> service.count("handled") == 1);
            assertThat(extracted).containsExactly(traceparent, traceparent, traceparent);
            assertThat(service.meters
                            .get("outbox.handler.time")
                            .tag("subscription", queue)
                            .timer()
                            .count())
                    .isEqualTo(3);
        }
    }

    private static <C> void inject(SenderContext<C> context, String traceparent) {
        context.getSetter().set(context.getCarrier(), "traceparent", traceparent);
    }

    private static <C> String extract(ReceiverContext<C> context) {
        return context.getGetter().get(context.getCarrier(), "traceparent");
    }
}
