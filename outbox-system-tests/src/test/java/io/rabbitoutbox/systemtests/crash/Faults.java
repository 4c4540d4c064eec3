package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.TcpProxy;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Injects a fault, leaves it for its time and heals it. A fault that does not take hold throws. */
record Faults(Rig rig) {
    private static final Logger LOG = LoggerFactory.getLogger(Faults.class);
    private static final int BURST_KEYS = 20;

    void fire(Scenario.Step step) throws Exception {
        Stage stage = rig.stage;
        long millis = step.millis();
        RabbitServer broker = stage.cluster().nodes().get(0);
        switch (step.kind()) {
            case WRITER_KILLED -> kill(Role.WRITER, millis);
            case RELAY_KILLED -> kill(Role.RELAY, millis);
            case SUBSCRIBER_KILLED -> kill(Role.SUBSCRIBER, millis);
            case PAUSED_SUBSCRIBER_KILLED -> killWhilePaused(Role.SUBSCRIBER, step);
            case PAUSED_RELAY_KILLED -> killWhilePaused(Role.RELAY, step);
            case RELAY_FROZEN ->
                hold(millis, List.of(victim(rig.seats(Role.RELAY)).freeze()));
            case SUBSCRIBER_FROZEN ->
                hold(millis, List.of(victim(rig.seats(Role.SUBSCRIBER)).freeze()));
            case BROKER_KILLED -> {
                rig.awaitSettledQueues();
                broker.kill();
                hold(millis, List.of(broker::restart));
            }
            case DATABASE_KILLED -> {
                stage.server().kill();
                hold(millis, List.of(stage.server()::restart));
            }
            case DATABASE_FAILOVER -> new Failover(rig).fire(millis);
            case BROKER_LINK_CUT -> cutBrokerLinks(victims(Role.RELAY, Role.SUBSCRIBER), millis);
            case DATABASE_LINK_CUT -> cut(toDatabase(victims(Role.values())), List.of(), millis);
            case BROKER_LINK_SILENT -> silence(toBroker(victims(Role.RELAY, Role.SUBSCRIBER)), millis);
            case DATABASE_LINK_SILENT -> silence(toDatabase(victims(Role.values())), millis);
            case MEMORY_ALARM -> alarm(broker.memoryAlarm(), millis);
            case DISK_ALARM -> alarm(broker.diskAlarm(), millis);
            case QUEUE_FULL -> fillQueue(millis);
            case EXCHANGE_DELETED -> deleteExchange();
            case IDLE_QUEUE_DELETED -> deleteIdle(step.kind(), Flow.IDLE.name(stage.run()));
            case IDLE_RUNG_DELETED -> deleteIdle(step.kind(), Flow.IDLE.firstRetryRung(stage.run()));
            case KILLER_MESSAGE -> sendKiller();
            case LEADER_KILLED -> killLeader(millis);
        }
    }

    private static void hold(long millis, List<Fault> faults) throws InterruptedException {
        try {
            Thread.sleep(millis);
        } finally {
            faults.forEach(Fault::close);
        }
    }

    private Seat victim(List<Seat> seats) {
        Seat victim = rig.anyOf(seats);
        LOG.info("It hits {}", victim);
        return victim;
    }

    /** Always the last of its role, so that the first lives long enough to show a leak. */
    private void kill(Role role, long millis) throws Exception {
        List<Seat> seats = rig.seats(role);
        Seat seat = seats.get(seats.size() - 1);
        seat.kill();
        Thread.sleep(millis);
        seat.start();
    }

    /** The kill comes before, during or after the stop. A pause of the full length also shows that nothing moves. */
    private void killWhilePaused(Role role, Scenario.Step step) throws Exception {
        Flow flow = rig.anyOf(Flow.BUSY);
        String name = flow.name(rig.stage.run());
        boolean relay = role == Role.RELAY;
        LOG.info("It pauses {}", relay ? "the relays" : flow);
        if (!(relay ? rig.control.pauseRelay() : rig.control.pause(name))) {
            throw new IllegalStateException("An earlier pause has not ended");
        }
        try (Fault pause = relay ? rig.control::resumeRelay : () -> rig.control.resume(name)) {
            Thread.sleep(Math.min(step.millis(), 1500));
            kill(role, 0);
            if (step.millis() >= step.kind().fullLength.toMillis()) {
                rig.awaitHealth();
                Thread.sleep(step.millis() / 2);
                List<Note> probe = rig.commit(List.of(rig.draft(flow, Note.Nature.PLAIN)));
                Thread.sleep(step.millis() / 2);
                if (rig.books.handledOf(probe) > 0) {
                    throw new IllegalStateException("A message was handled during a pause");
                }
            }
        }
    }

    /** All processes of these roles, or one that has a twin to carry on without it. */
    private List<Seat> victims(Role... roles) {
        List<Seat> seats =
                Stream.of(roles).flatMap(role -> rig.seats(role).stream()).toList();
        boolean all = rig.stage.scenario().copies() == 1 || rig.random.nextBoolean();
        return all ? seats : List.of(victim(seats));
    }

    private static List<TcpProxy> toBroker(List<Seat> seats) {
        return seats.stream().flatMap(seat -> seat.brokerLinks.stream()).toList();
    }

    private static List<TcpProxy> toDatabase(List<Seat> seats) {
        return seats.stream().map(seat -> seat.databaseLink).toList();
    }

    /** A message is handled while the acks are held back, so that a cut of every subscriber must cause a duplicate. */
    private void cutBrokerLinks(List<Seat> seats, long millis) throws Exception {
        List<Fault> mutes = toBroker(seats.stream()
                        .filter(seat -> seat.role == Role.SUBSCRIBER)
                        .toList())
                .stream()
                .map(TcpProxy::muteClients)
                .toList();
        List<Note> unacked = rig.commit(List.of(rig.draft(Flow.IDLE, Note.Nature.PLAIN)));
        rig.await("a message whose ack is held back", () -> rig.books.handledOf(unacked) > 0);
        cut(toBroker(seats), mutes, millis);
    }

    /** The links are slowed first, so that there are commits and confirms on them to lose. */
    private static void cut(List<TcpProxy> links, List<Fault> mutes, long millis) throws InterruptedException {
        links.forEach(link -> link.delay(Duration.ofMillis(100)));
        Thread.sleep(400);
        List<Fault> refusals = links.stream().map(TcpProxy::refuse).toList();
        mutes.forEach(Fault::close);
        links.forEach(link -> link.delay(Duration.ZERO));
        hold(millis, refusals);
    }

    private static void silence(List<TcpProxy> links, long millis) throws InterruptedException {
        hold(millis, links.stream().map(TcpProxy::silence).toList());
    }

    private void alarm(Fault alarm, long millis) throws Exception {
        try (alarm) {
            rig.await("a relay to be blocked", () -> {
                // The broker blocks a connection only when it publishes.
                rig.commit(List.of(rig.draft(Flow.UNORDERED, Note.Nature.PLAIN)));
                return rig.seats(Role.RELAY).stream()
                        .anyMatch(seat -> seat.problems().toString().contains("blocked"));
            });
            Thread.sleep(millis);
        }
    }

    /** The same keys are written before the queue is full, while it is, and as it opens again. */
    private void fillQueue(long millis) throws Exception {
        try (BrokerView broker = rig.broker();
                AutoCloseable stall = rig.stage.folder().stall()) {
            rig.await("the queue to fill", () -> {
                boolean full = broker.ready(Flow.ORDERED.name(rig.stage.run())) > Flow.MAX_LENGTH;
                burst();
                return full;
            });
            Thread.sleep(millis);
        }
        for (int i = 0; i < 3; i++) {
            burst();
            Thread.sleep(200);
        }
    }

    private void burst() throws InterruptedException {
        rig.commit(IntStream.range(0, 5 * BURST_KEYS)
                .mapToObj(i -> new Note(0, Flow.ORDERED, "burst-" + i % BURST_KEYS, Note.Nature.PLAIN))
                .toList());
    }

    private void deleteExchange() throws Exception {
        Flow flow = rig.anyOf(Flow.BUSY);
        LOG.info("It hits {}", flow);
        try (BrokerView broker = rig.broker()) {
            broker.deleteExchange(flow.name(rig.stage.run()));
        }
    }

    /** Then sends messages that need both the queue and the rung. Waiting for them leaves the flow idle again. */
    private void deleteIdle(FaultKind kind, String queue) throws Exception {
        try (BrokerView broker = rig.broker()) {
            broker.deleteQueue(queue);
        }
        List<Note> notes = rig.commit(Collections.nCopies(20, rig.draft(Flow.IDLE, Note.Nature.FAILS_ONCE)));
        rig.awaitResumption(kind, () -> rig.books.handledOf(notes) == notes.size());
        rig.queuesDeclared();
    }

    private void sendKiller() throws Exception {
        Note killer = rig.commit(List.of(rig.draft(rig.anyOf(Flow.BUSY), Note.Nature.KILLER)))
                .get(0);
        rig.await(killer + " to be parked", () -> rig.operator.isParked(killer));
    }

    /** The two other nodes must take over by themselves, so delivery is awaited before the leader is back. */
    private void killLeader(long millis) throws Exception {
        String run = rig.stage.run();
        boolean delay = rig.random.nextBoolean();
        String rung = delay ? Flow.delayRung(run) : Flow.UNORDERED.firstRetryRung(run);
        Note waiter = rig.draft(Flow.UNORDERED, delay ? Note.Nature.DELAYED : Note.Nature.FAILS_TWICE);
        RabbitServer leader = rig.stage.cluster().leaderOf(rung);
        rig.awaitSettledQueues();
        try (BrokerView broker = rig.broker()) {
            rig.await("messages to wait in " + rung, () -> {
                rig.commit(Collections.nCopies(20, waiter));
                return broker.ready(rung) >= 10;
            });
        }
        leader.kill();
        try (Fault down = leader::restart) {
            rig.awaitDelivery(FaultKind.LEADER_KILLED);
            Thread.sleep(millis);
        }
    }
}
