package io.rabbitoutbox.systemtests.crash;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.servers.Database;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** The processes of a run, and the means to watch them. One thread uses it. */
final class Rig implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);
    private static final long POLL_MILLIS = 100;
    private static final int POLLS_PER_PROBE = 5;
    private static final int POLLS_PER_LOOK = 30;

    final Stage stage;
    final Random random;
    final Books books;
    final Operator operator;
    final Resends resends;
    final Monitor monitor;
    final Control control;

    private final HikariDataSource pool;
    private final Writer writer;
    private final List<Seat> seats = new ArrayList<>();
    private final List<Report.Resumption> resumptions = new ArrayList<>();
    private final List<History.Transaction> undone = new ArrayList<>();
    private final List<History.Look> looks = new ArrayList<>();
    private Instant queuesDeclaredAt = Instant.now();
    private int keys;

    Rig(Stage stage) throws SQLException {
        this.stage = stage;
        Database database = stage.database();
        random = new Random(stage.scenario().seed());
        // With no idle minimum, it is not still backing off when a killed database is up again.
        pool = new Member.Login(database.jdbcUrl(), database.user(), database.password()).pool(0, 2);
        JdbcStore store = JdbcStore.of(pool).migrate();
        books = new Books(pool);
        operator = new Operator(Parking.of(store), books);
        resends = new Resends(SentMessages.of(store), stage.run());
        monitor = Monitor.of(store);
        control = Control.of(store);
        writer = new Writer(stage.folder(), Writer.NO_SEAT, 0, pool, Outbox.of(store));
    }

    void start() throws Exception {
        Scenario scenario = stage.scenario();
        books.create();
        scenario.sabotage().alter(books);
        stage.folder().setQuota(0);
        for (Role role : Role.values()) {
            for (int i = 0; i < (role == Role.WRITER ? scenario.writers() : scenario.copies()); i++) {
                Seat seat = new Seat(role, i, stage);
                seats.add(seat);
                seat.start();
            }
        }
        awaitHealth();
        queuesDeclared();
    }

    List<Seat> seats(Role role) {
        return seats.stream().filter(seat -> seat.role == role).toList();
    }

    <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    BrokerView broker() throws Exception {
        return new BrokerView(stage.cluster());
    }

    /** A note to write, with a key of its own if its flow is ordered. */
    Note draft(Flow flow, Note.Nature nature) {
        return new Note(0, flow, flow.isOrdered() ? "own-" + keys++ : null, nature);
    }

    List<Note> commit(List<Note> drafts) throws InterruptedException {
        History.Transaction transaction = writer.write(drafts, Writer.Ending.COMMIT);
        if (transaction.outcome() != History.Outcome.COMMITTED) {
            throw new IllegalStateException(
                    "The run's own transaction " + transaction.id() + " is " + transaction.outcome());
        }
        return transaction.notes();
    }

    /** A journal's later entry for a transaction replaces the earlier one. */
    List<History.Transaction> transactions() {
        Map<Long, History.Transaction> byId = new HashMap<>();
        for (int process = 0; process <= stage.processes().get(); process++) {
            stage.folder().transactions(process).read().forEach(entry -> byId.put(entry.id(), entry));
        }
        return List.copyOf(byId.values());
    }

    /** Notes that a failover has undone these transactions, and returns how many notes they had. */
    int recordUndone(Set<Long> ids) {
        List<History.Transaction> found = transactions().stream()
                .filter(transaction -> ids.contains(transaction.id()))
                .toList();
        undone.addAll(found);
        return found.stream()
                .mapToInt(transaction -> transaction.notes().size())
                .sum();
    }

    Set<Long> undoneIds() {
        return undone.stream().map(History.Transaction::id).collect(Collectors.toSet());
    }

    List<Note> undoneNotes() {
        return undone.stream()
                .flatMap(transaction -> transaction.notes().stream())
                .toList();
    }

    /** Drops the run's own connections, which the pool would take for alive just after their server's end. */
    void reconnect() {
        pool.getHikariPoolMXBean().softEvictConnections();
    }

    /** Records how long it takes from now until each busy flow has handled a message written from now on. */
    void awaitDelivery(FaultKind after) throws Exception {
        Map<Flow, List<Note>> waiting = new EnumMap<>(Flow.class);
        Flow.BUSY.forEach(flow -> waiting.put(flow, new ArrayList<>()));
        AtomicInteger polls = new AtomicInteger();
        awaitResumption(after, () -> {
            if (polls.getAndIncrement() % POLLS_PER_PROBE == 0) {
                commit(waiting.keySet().stream()
                                .map(flow -> draft(flow, Note.Nature.PLAIN))
                                .toList())
                        .forEach(probe -> waiting.get(probe.flow()).add(probe));
            }
            for (Flow flow : List.copyOf(waiting.keySet())) {
                if (books.handledOf(waiting.get(flow)) > 0) {
                    waiting.remove(flow);
                }
            }
            if (polls.get() % POLLS_PER_LOOK == 0 && !waiting.isEmpty()) {
                lookAtDueWork(settled());
            }
            return waiting.isEmpty();
        });
    }

    long settled() throws SQLException {
        return books.handled() + monitor.backlog().parked();
    }

    /** Records the progress and the health, at a moment when work is due. */
    void lookAtDueWork(long settled) {
        looks.add(new History.Look(
                TimeUnit.NANOSECONDS.toSeconds(System.nanoTime()),
                settled,
                seats.stream()
                        .filter(seat -> seat.role != Role.WRITER)
                        .flatMap(seat -> seat.problems().stream())
                        .toList()));
    }

    List<History.Look> looks() {
        return List.copyOf(looks);
    }

    void awaitResumption(FaultKind after, Callable<Boolean> resumed) throws Exception {
        long start = System.nanoTime();
        await("delivery after " + after, resumed);
        resumptions.add(new Report.Resumption(after, Duration.ofNanos(System.nanoTime() - start)));
    }

    List<Report.Resumption> resumptions() {
        return List.copyOf(resumptions);
    }

    void awaitHealth() throws Exception {
        await(
                "all processes to be healthy",
                () -> seats.stream().allMatch(seat -> seat.problems().isEmpty()));
    }

    void queuesDeclared() {
        queuesDeclaredAt = Instant.now();
    }

    /** A quorum queue whose broker is killed just after its declaration never gets a leader again. */
    void awaitSettledQueues() throws Exception {
        await("new queues to settle", () -> Instant.now().isAfter(queuesDeclaredAt.plusSeconds(3)));
    }

    void await(String what, Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        while (!condition.call()) {
            if (System.nanoTime() - start > TIMEOUT.toNanos()) {
                throw new TimeoutException("Waited " + TIMEOUT.toSeconds() + " s for " + what + ". "
                        + seats.stream()
                                .map(seat -> seat + ": " + seat.problems())
                                .toList());
            }
            revive();
            Thread.sleep(POLL_MILLIS);
        }
    }

    void revive() throws IOException {
        for (Seat seat : seats) {
            seat.revive();
        }
    }

    @Override
    public void close() {
        seats.forEach(Seat::close);
        pool.close();
    }
}
