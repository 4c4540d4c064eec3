package io.rabbitoutbox.testkit;

import static io.rabbitoutbox.testkit.Fixture.ERASED;
import static io.rabbitoutbox.testkit.Fixture.NOTES;
import static io.rabbitoutbox.testkit.Fixture.WRITTEN;
import static io.rabbitoutbox.testkit.Fixture.written;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Health;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.testkit.Fixture.Note;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DeliveryTest {
    @AutoClose
    private final Fixture service = new Fixture(Database.h2());

    private final OutboxTestKit kit = service.kit;

    @Test
    void handlersRunOnTheTestsThreadAndOnlyWhenAsked() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        List<Thread> threads = new ArrayList<>();
        Relay relay = service.relay().build().start().awaitReady(Duration.ZERO);
        Subscription reader = service.subscription("reader")
                .on(WRITTEN, (delivery, transaction) -> threads.add(Thread.currentThread()))
                .build()
                .start()
                .awaitReady(Duration.ZERO);
        service.enqueue(written("a"));
        assertThat(threads).isEmpty();

        kit.flush();

        assertThat(threads).containsExactly(Thread.currentThread());
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> !before.contains(thread))
                .noneMatch(thread -> thread.getName().startsWith("outbox-"));
        assertThat(List.of(relay.health(), reader.health())).allMatch(Health::isUp);
    }

    @Test
    void theInboxDropsTheSecondDelivery() {
        List<String> seenByIntake = new ArrayList<>();
        service.reader()
                .idFrom(message -> {
                    seenByIntake.add(message.id());
                    return message.id();
                })
                .build()
                .start();

        String id = kit.deliverTwice("reader", written("a"));
        kit.deliver("reader", written("b"));

        assertThat(seenByIntake).startsWith(id, id);
        assertThat(service.handled).containsExactly("a", "b");
    }

    @Test
    void aFailedHandlerEnqueuesNothing() {
        service.subscription("reader")
                .on(WRITTEN, (delivery, transaction) -> {
                    Outbox.of(service.store).enqueue(transaction, ERASED.message(delivery.payload()));
                    if (delivery.attempt() == 1) {
                        throw new IOException();
                    }
                })
                .build()
                .start();

        kit.allowFailures(IOException.class).deliver("reader", written("a"));
        kit.assertNotEnqueued(ERASED);
        kit.advance(ofSeconds(1));
        kit.assertEnqueued(ERASED, new Note("a"));
    }

    @Test
    void whatCannotBeHandledIsParkedWithItsCause() {
        service.relay().build().start();
        service.reader().build().start();

        kit.allowFailures(OutboxException.class);
        kit.deliver("reader", Message.to(NOTES, WRITTEN.name(), "{".getBytes(UTF_8)));
        kit.deliver("reader", ERASED.message(new Note("a")));
        service.enqueue(ERASED.message(new Note("b")), Message.to("mistyped", "key", new byte[0]));
        kit.advance(ofDays(1));

        assertThat(kit.parked())
                .extracting(ParkedMessage::cause)
                .containsExactly(ParkCause.UNDECODABLE, ParkCause.CAPTURED, ParkCause.NO_HANDLER, ParkCause.REJECTED);
    }

    @Test
    void acceptAllStandsInForOtherServices() {
        service.relay().build().start();
        kit.acceptAll(NOTES).acceptAll(Exchange.existing("theirs"));
        service.enqueue(written("a"), written("b").withDelay(ofMinutes(30)), Message.to("theirs", "key", new byte[0]));

        kit.advance(ofDays(1));

        kit.assertNothingParked();
        assertThat(Monitor.of(service.store).backlog().pending()).isZero();
    }

    @Test
    void eachKindOfExchangeRoutes() {
        Exchange direct = Exchange.direct("direct");
        Exchange fanout = Exchange.fanout("fanout");
        Exchange headers = Exchange.headers("headers");
        service.relay().build().start();
        Stream.of(
                        WorkQueue.quorum("topic").boundTo(NOTES, "note.*"),
                        WorkQueue.quorum("direct").boundTo(direct, "note.*"),
                        WorkQueue.quorum("fanout").boundTo(fanout, ""),
                        WorkQueue.quorum("all").boundToAll(headers, Map.of("a", 1, "b", "x")),
                        WorkQueue.quorum("any").boundToAny(headers, Map.of("a", 1, "b", "x")))
                .forEach(queue -> service.subscription(queue.name())
                        .queue(queue)
                        .onAny(
                                Codec.bytes(),
                                (delivery, transaction) -> service.handled.add(queue.name() + delivery.id()))
                        .build()
                        .start());
        byte[] empty = {};

        service.enqueue(
                Message.to(NOTES, "note.x", empty).withId("1"),
                Message.to(NOTES, "note.x.y", empty).withId("2"),
                Message.to(direct, "note.x", empty).withId("3"),
                Message.to(direct, "note.*", empty).withId("4"),
                Message.to(fanout, "anything", empty).withId("5"),
                Message.to(headers, "", empty).withHeader("a", 1L).withId("6"),
                Message.to(headers, "", empty)
                        .withHeaders(Map.of("a", 1, "b", "x"))
                        .withId("7"),
                Message.to("", "direct", empty).withId("8"));
        kit.flush();

        assertThat(service.handled)
                .containsExactlyInAnyOrder("topic1", "direct4", "fanout5", "any6", "any7", "all7", "direct8");
    }

    @Test
    void messagesWaitWhileTheirRelayOrSubscriptionIsClosed() {
        service.relay().build().start().close();
        service.reader().build().start().close();
        service.enqueue(written("a"));

        kit.flush();
        assertThat(Monitor.of(service.store).backlog().pending()).isOne();
        service.relay().build().start();
        kit.flush();
        assertThat(service.handled).isEmpty();
        service.reader().build().start();
        kit.flush();

        assertThat(service.handled).containsExactly("a");
    }

    @Test
    void neitherStartingNorClosingARelayMovesAMessage() {
        service.reader().build().start();
        service.enqueue(written("a"));

        service.relay().build().start().close();
        kit.flush();

        assertThat(service.handled).isEmpty();
        assertThat(Monitor.of(service.store).backlog().pending()).isOne();
    }

    @Test
    void deliverRunsOneSubscriptionAndLeavesWhatItEnqueuesInTheOutbox() {
        service.relay().build().start();
        service.reader().build().start();
        service.subscription("eraser")
                .on(ERASED, (delivery, transaction) -> Outbox.of(service.store).enqueue(transaction, written("reply")))
                .ordered()
                .build()
                .start();

        kit.deliver("eraser", ERASED.message(new Note("a")));

        kit.assertEnqueued(WRITTEN, new Note("reply"));
        assertThat(Monitor.of(service.store).backlog().pending()).isOne();
        assertThat(service.handled).isEmpty();
        kit.flush();
        assertThat(service.handled).containsExactly("reply");
    }

    @Test
    void aRelayTakesOverFromThatOfAnEarlierKit() {
        service.relay().build().start();
        OutboxTestKit next = OutboxTestKit.create().acceptAll(NOTES);
        Relay.builder(service.store, next.broker()).build().start();
        service.enqueue(written("a"));

        next.flush();

        assertThat(Monitor.of(service.store).backlog().pending()).isZero();
    }

    @Test
    void aFlushThrowsWhatHoldsUpARelay() {
        service.reader().build().start();
        Relay.builder(service.store, kit.broker())
                .declare(Exchange.fanout("notes"))
                .build()
                .start();

        assertThatThrownBy(kit::flush).isInstanceOf(SetupException.class).hasMessageContaining("declared twice");
    }

    @Test
    void aLargeBacklogArrivesInOrderAndInBatches() {
        List<Integer> sizes = new ArrayList<>();
        service.relay().build().start();
        service.subscription("reader")
                .onBatch(WRITTEN, (deliveries, transaction) -> {
                    sizes.add(deliveries.size());
                    deliveries.forEach(
                            delivery -> service.handled.add(delivery.payload().text()));
                })
                .ordered()
                .build()
                .start();
        List<String> texts = IntStream.range(0, 1200)
                .mapToObj(i -> i == 700 ? "x".repeat(10_000) : "n" + i)
                .toList();

        service.enqueue(
                texts.stream().map(text -> written(text).withOrderingKey("k")).toArray(Message[]::new));
        kit.flush();

        assertThat(service.handled).isEqualTo(texts);
        assertThat(sizes).containsOnly(100);
    }

    @Test
    void anEndlessExchangeOfMessagesFails() {
        service.relay().build().start();
        service.subscription("echo")
                .on(WRITTEN, (delivery, transaction) -> Outbox.of(service.store).enqueue(transaction, written("again")))
                .build()
                .start();
        service.enqueue(written("a"));

        assertThatThrownBy(kit::flush).hasMessageContaining("still flow after");
    }

    @Test
    void mistakesInTheSetUpAreNamed() {
        service.reader().build().start();

        assertThatThrownBy(() -> kit.deliver("raeder", written("a"))).hasMessageContainingAll("'raeder'", "[reader]");
        assertThatThrownBy(() -> kit.acceptAll(Exchange.fanout("notes"))).isInstanceOf(SetupException.class);
    }
}
