package io.rabbitoutbox.systemtests.storedformat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.control.BindingInfo;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.control.InstanceInfo;
import io.rabbitoutbox.control.Pause;
import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.control.SubscriptionInfo.State;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.TraceEvent;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessage;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.RequestRefused;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** What {@link StoredFormatTest} expects of the restored tables of format 2. */
final class Format2Tables {
    private static final Instant FUTURE = Instant.parse("2200-01-01T00:00:00Z");
    private static final String REASON = "a reason \uD83D\uDC07";

    private final Service service;
    private final String name;
    private final MessageType<String> type;
    private final Control control;

    Format2Tables(Service service) {
        this.service = service;
        name = FixtureWriter.name(2, service.engine);
        type = FixtureWriter.type(2, service.engine);
        control = Control.of(service.store);
    }

    void showWhatWaits() {
        assertThat(service.monitor.backlog())
                .extracting(Backlog::pending, Backlog::scheduled, Backlog::held, Backlog::parked)
                .containsExactly(6L, 2L, 4L, 2L);
        assertThat(service.monitor.heldKeys(10))
                .extracting(HeldKey::orderingKey, HeldKey::messageId, HeldKey::attempts, HeldKey::nextAttemptAt)
                .containsExactlyInAnyOrder(
                        tuple("consumer", "failed", 1, null),
                        tuple("put-off", "later", 1, FUTURE),
                        tuple("producer", "returned", 2, null),
                        tuple("retrying", "waiting", 1, FUTURE));
        assertThat(service.parked())
                .extracting(ParkedMessage::messageId, ParkedMessage::cause, ParkedMessage::subscription)
                .containsExactlyInAnyOrder(
                        tuple("failed", ParkCause.PERMANENT, name), tuple("returned", ParkCause.RETURNED, null));
        assertThat(service.monitor.scheduled(10))
                .extracting(ScheduledMessage::messageId, ScheduledMessage::deliverAt)
                .containsExactly(tuple("scheduled", FUTURE), tuple("cancellable", FUTURE));
        assertThat(event("outage", TraceEvent.Kind.WAITING))
                .extracting(TraceEvent::subscription, TraceEvent::dueAt)
                .containsExactly(name + "-broken", FUTURE);
        // No public call shows these three.
        assertThat(service.column("SELECT message_id FROM outbox_subscription_hold WHERE requested = 1"))
                .containsExactly("later");
        assertThat(service.column("SELECT prefetch FROM outbox_subscription")).containsExactly("7");
        assertThat(service.column("SELECT starts FROM outbox_suspect WHERE message_id = 'suspect'"))
                .containsExactly("1");
    }

    /** A cause is stored by its name, and the fixture's rows have only some of them. */
    void showEveryCauseOfParking() {
        String causes = "RETURNED REJECTED INVALID CAPTURED EXHAUSTED NO_ID UNDECODABLE NO_HANDLER CRASHED EXPIRED"
                + " OVERFLOW DELIVERY_LIMIT DEAD_LETTERED PERMANENT";
        // The last cause is the row's own, so the row ends as it was.
        for (String cause : causes.split(" ", -1)) {
            service.execute("UPDATE outbox_parked SET cause = ? WHERE message_id = 'failed'", cause);
            assertThat(service.parked())
                    .filteredOn(parked -> "failed".equals(parked.messageId()))
                    .extracting(parked -> parked.cause().name())
                    .containsExactly(cause);
        }
    }

    void showPausesAndInstances() {
        List<SubscriptionInfo> all = control.subscriptions();
        assertThat(all)
                .extracting(
                        SubscriptionInfo::name,
                        SubscriptionInfo::state,
                        SubscriptionInfo::ordered,
                        SubscriptionInfo::hasCircuitBreaker,
                        SubscriptionInfo::retryDelays)
                .containsExactly(
                        tuple(name, State.PAUSED, true, false, List.of(ofMillis(50))),
                        tuple(name + "-broken", State.BREAKER_OPEN, false, true, List.of(ofHours(1))),
                        tuple(name + "-crashing", State.RUNNING, false, false, List.of(ofMillis(50))));
        assertThat(List.of(all.get(0).pause(), control.relayPause().orElseThrow()))
                .extracting(Pause::who, Pause::reason)
                .containsOnly(tuple("operator", REASON));
        assertThat(all.get(0).instances()).isEmpty();
        assertThat(all.get(1).instances()).extracting(InstanceInfo::host).containsExactly("fixture-host");
        assertThat(all.get(1).queues())
                .extracting(queue -> queue.name().substring(name.length()))
                .containsExactlyInAnyOrder(
                        "-broken", "-broken.retry.50ms", "-broken.retry.1h", "-broken.due", "-broken.dead");
        assertThat(all.get(2).queues()).extracting(QueueInfo::role).doesNotContain(QueueInfo.Role.DEAD);
        assertThat(all)
                .flatExtracting(SubscriptionInfo::bindings)
                .extracting(BindingInfo::exchange, BindingInfo::key, BindingInfo::arguments)
                .containsExactly(
                        tuple(name, "note", Map.of()),
                        tuple(name + "-headers", "", Map.of("size", 4L, "x-match", "all")));
        assertThat(service.monitor.relays())
                .extracting(RelayInfo::host, RelayInfo::role)
                .containsExactly(tuple("fixture-host", RelayInfo.Role.PAUSED));
        assertThat(service.column("SELECT destination FROM outbox_relay"))
                .singleElement()
                .asString()
                .contains("virtual host '/' of cluster 'outbox1@fixture-host'");
    }

    void showHistory() {
        List<LoggedAction> actions = ActionLog.of(service.store).list(100);
        assertThat(actions)
                .extracting(action -> action.kind() + " " + action.messages())
                .containsExactly(
                        "RESEND 1",
                        "CANCEL 1",
                        "REPLAY 1",
                        "PAUSE 0",
                        "PAUSE 0",
                        "RESUME 0",
                        "PAUSE 0",
                        "MEND 1",
                        "RETRY_NOW 1",
                        "DISCARD 1",
                        "RETIRE 1",
                        "REPLAY 1",
                        "HAND_BACK 1");
        assertThat(actions)
                .extracting(LoggedAction::actor, LoggedAction::reason)
                .containsOnly(tuple("operator", REASON));
        assertThat(actions.get(0).subject()).contains("handled", name + "-copy");

        assertThat(events("handled"))
                .extracting(TraceEvent::kind)
                .contains(TraceEvent.Kind.SENT, TraceEvent.Kind.HANDLED, TraceEvent.Kind.RESENT);
        assertThat(events("discarded")).extracting(TraceEvent::kind).contains(TraceEvent.Kind.DISCARDED);
        assertThat(events("cancelled")).extracting(TraceEvent::kind).contains(TraceEvent.Kind.CANCELLED);
        assertThat(events("replayed")).extracting(TraceEvent::kind).contains(TraceEvent.Kind.REPLAYED);
        TraceEvent failed = event("caused", TraceEvent.Kind.FAILED);
        assertThat(failed.error()).contains("IllegalStateException: planned");
        assertThat(failed.subscription()).isEqualTo(name);
        assertThat(failed.message().causedBy()).isEqualTo("handled");
        assertThat(failed.message().correlationId()).isEqualTo("correlation");
        assertThat(event("caused", TraceEvent.Kind.PARKED))
                .extracting(TraceEvent::cause, TraceEvent::attempts)
                .containsExactly(ParkCause.EXHAUSTED, 2);
        assertThat(event("caused", TraceEvent.Kind.HANDLED).at()).isAfter(failed.at());
        TraceEvent mended = event("caused", TraceEvent.Kind.MENDED);
        assertThat(mended.action().kind()).isEqualTo(ActionKind.MEND);
        assertSame(
                service.parking.original(mended.parkedId()).orElseThrow(),
                rich("caused", "mend").withHeader("causation-id", "handled"));

        SentMessages sent = SentMessages.of(service.store);
        List<SentMessage> kept = sent.list(SentFilter.all(), 100);
        assertThat(kept)
                .extracting(SentMessage::messageId)
                .containsExactly("handled", "failed", "behind-failed", "later", "replayed", "caused");
        assertSame(sent.message(kept.get(0).id()).orElseThrow(), rich("handled", "sent"));
    }

    void answerRepeatedRequests() {
        Inbox inbox = service.own(Inbox.of(name + "-requests", service.store));
        service.commit(tx -> assertThat(
                        inbox.runOnce(tx, "client", "key", "request".getBytes(UTF_8), Codec.text(), () -> "run again"))
                .isEqualTo("result \0 \uD83D\uDC07"));
        assertThatThrownBy(() -> service.commit(
                        tx -> inbox.runOnce(tx, "client", "key", "other".getBytes(UTF_8), Codec.text(), () -> "")))
                .isInstanceOf(RequestRefused.class);
        service.commit(
                tx -> assertThat(inbox.runOnce(tx, "unfinished", () -> {})).isTrue());
    }

    void deliverEveryMessage() throws Exception {
        MessageType<String> delayed = FixtureWriter.delayedType(2, service.engine);
        List<Delivery<String>> handled = new CopyOnWriteArrayList<>();
        List<Message> copies = new CopyOnWriteArrayList<>();
        String copy = service.own(new PlainClient()).queue(name + "-copy", Map.of());
        // The fixture's relay would otherwise count as running until the year 2200.
        service.execute("DELETE FROM outbox_relay");
        assertThat(control.resume(name)).isTrue();
        assertThat(control.resumeRelay()).isTrue();
        service.enqueue(type.message("again").withId("handled").withOrderingKey("fresh"));
        service.enqueue(type.message("after").withId("after").withOrderingKey("fresh"));
        service.commit(
                tx -> assertThat(service.outbox.cancel(tx, "cancellable")).isTrue());
        assertThat(control.retryNow(name, "later")).isOne();
        assertThat(control.retryRelayNow("waiting")).isOne();
        assertThat(service.parking.forceReplay(ParkedFilter.all()).count()).isEqualTo(2);

        service.start(service.subscription(name)
                .queue(WorkQueue.quorum(name).boundTo(type.exchange(), "unbound"))
                .ordered()
                .prefetch(7)
                .on(type, (delivery, tx) -> handled.add(delivery))
                .on(delayed, (delivery, tx) -> handled.add(delivery)));
        service.start(service.subscription(copy)
                .queue(WorkQueue.existing(copy))
                .onAny(Codec.text(), (delivery, tx) -> copies.add(delivery.message())));
        service.start(service.relay().declare(type.exchange()).declare(delayed.exchange()));

        Service.eventually()
                .untilAsserted(() -> assertThat(handled)
                        .extracting(Delivery::id)
                        .containsExactlyInAnyOrder(
                                "failed",
                                "behind-failed",
                                "later",
                                "replayed",
                                "returned",
                                "behind-returned",
                                "waiting",
                                "pending",
                                "by-sql",
                                "after",
                                "delayed"));
        assertThat(handled)
                .extracting(Delivery::id)
                .containsSubsequence("failed", "behind-failed")
                .containsSubsequence("returned", "behind-returned")
                .containsSubsequence("pending", "by-sql", "after");
        Map<String, String> richKeys = Map.of("pending", "fresh", "failed", "consumer", "later", "put-off");
        for (Delivery<String> delivery : handled) {
            if (richKeys.containsKey(delivery.id())) {
                assertSame(delivery.message(), rich(delivery.id(), richKeys.get(delivery.id())));
            } else {
                assertThat(delivery.message().payload()).asString(UTF_8).isEqualTo(delivery.id());
            }
        }
        Service.eventually().untilAsserted(() -> assertThat(copies).hasSize(1));
        assertSame(copies.get(0), rich("handled", "sent"));
    }

    private List<TraceEvent> events(String id) {
        return Lookup.of(service.store).trace(id).events().stream()
                .filter(event -> id.equals(event.message().messageId()))
                .toList();
    }

    private TraceEvent event(String id, TraceEvent.Kind kind) {
        return events(id).stream()
                .filter(event -> event.kind() == kind)
                .findFirst()
                .orElseThrow();
    }

    private Message rich(String id, String key) {
        return FixtureWriter.rich(type, id).withOrderingKey(key);
    }

    private static void assertSame(Message found, Message written) {
        assertThat(found).usingRecursiveComparison().isEqualTo(written);
    }
}
