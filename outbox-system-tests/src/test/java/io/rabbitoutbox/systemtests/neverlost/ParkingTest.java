package io.rabbitoutbox.systemtests.neverlost;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Replayed;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;

/** The operator's Java API. */
class ParkingTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final AtomicBoolean broken = new AtomicBoolean(true);
    private final List<String> handled = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aParkedMessageIsKeptWholeOnceAndFoundByEveryFilter(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            service.start(failing(service).concurrency(1));
            AMQP.BasicProperties.Builder full = PlainClient.withId("full")
                    .headers(Messages.headersOfEveryType())
                    .contentType("text/plain")
                    .correlationId("correlation")
                    .expiration("60000")
                    .priority(1)
                    .deliveryMode(2);
            client.publish("", queue, full, "100% Wrong_É");
            client.publish("", queue, full, "100% Wrong_É");
            client.publish(
                    "", queue, PlainClient.withId("keyed").headers(Map.of("outbox-ordering-key", "k")), "'; other");
            List<ParkedMessage> parked = service.awaitParked(2);

            Message message = service.parking.message(parked.get(0).id()).orElseThrow();
            assertThat(message)
                    .usingRecursiveComparison()
                    .isEqualTo(Messages.toQueue(queue, "100% Wrong_É")
                            .withId("full")
                            .withHeaders(Messages.headersOfEveryType())
                            .withContentType("text/plain")
                            .withCorrelationId("correlation")
                            .withTimeToLive(ofMinutes(1))
                            .withPriority(1));
            ParkedFilter all = ParkedFilter.all();
            Function<ParkedFilter, List<String>> ids = filter -> service.parking.list(filter, 10).stream()
                    .map(ParkedMessage::messageId)
                    .toList();
            assertThat(ids.apply(all.withErrorContaining("0% wrong_É"))).containsExactly("full");
            assertThat(ids.apply(all.withErrorContaining("'; other"))).containsExactly("keyed");
            assertThat(ids.apply(all.withErrorContaining("1_0"))).isEmpty();
            assertThat(ids.apply(all.withMessageId("full"))).containsExactly("full");
            assertThat(ids.apply(all.withMessageId("full "))).isEmpty();
            assertThat(ids.apply(all.withOrderingKey("k"))).containsExactly("keyed");
            assertThat(ids.apply(ParkedFilter.ids(parked.get(1).id()))).containsExactly("keyed");
            assertThat(ids.apply(ParkedFilter.ids())).isEmpty();
            assertThat(ids.apply(all.withCause(ParkCause.NO_ID))).isEmpty();
            assertThat(ids.apply(all.olderThan(ofHours(1)))).isEmpty();
            assertThat(service.parking.count(all.withCause(ParkCause.PERMANENT)
                            .withSubscription(queue)
                            .withExchange("")
                            .withRoutingKey(queue)
                            .newerThan(ofHours(1))))
                    .isEqualTo(2);
            assertThat(service.parking.list(all, parked.get(0).id(), 10)).hasSize(1);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aLateDuplicateOfADiscardedMessageDoesNotRun(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            service.start(failing(service));
            client.publish("", queue, PlainClient.withId("one"), "");
            long id = service.awaitParked(1).get(0).id();
            broken.set(false);

            assertThat(service.parking.discard(ParkedFilter.ids(id))).isOne();
            client.publish("", queue, PlainClient.withId("one"), "");

            Service.eventually().until(() -> service.count("duplicate") == 1);
            assertThat(handled).isEmpty();
            assertThat(service.parking.message(id)).isEmpty();
        }
    }

    @Test
    void replayingWhatTheInboxMayHaveForgottenNeedsForce() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            service.start(failing(service).retryDelays().retention(ofHours(1)));
            client.publish("", queue, PlainClient.withId("old"), "");
            service.awaitParked(1);
            service.execute("UPDATE outbox_parked SET parked_at = parked_at - INTERVAL '2' HOUR");
            broken.set(false);

            assertThat(service.parking.replay(ParkedFilter.all()))
                    .extracting(Replayed::count, Replayed::tooOld)
                    .containsExactly(0L, 1L);
            assertThat(service.parking.forceReplay(ParkedFilter.all()).count()).isOne();
            Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("old"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void aBulkReplayReportsProgressAndDoesNotChaseWhatIsParkedAgain(Engine engine) {
        try (Service service = new Service(engine)) {
            service.start(service.relay().retryDelays());
            service.enqueue(Messages.numbered(1200, n -> Messages.toQueue("nowhere", "")));
            service.awaitParked(1200);
            List<Long> progress = new ArrayList<>();

            assertThat(service.parking
                            .withProgress(progress::add)
                            .replay(ParkedFilter.all())
                            .count())
                    .isEqualTo(1200);

            assertThat(progress).containsExactly(500L, 1000L, 1200L);
            Service.eventually().until(() -> service.count("parked") == 2400);
        }
    }

    private Subscription.Builder failing(Service service) {
        return service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
            if (broken.get()) {
                throw new PermanentFailure(delivery.payload());
            }
            handled.add(delivery.id());
        });
    }
}
