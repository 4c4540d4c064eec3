package io.rabbitoutbox.systemtests.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.JavaProcess;
import io.rabbitoutbox.servers.TcpProxy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** One writer, relay or subscriber through its restarts, with links of its own to the database and to each broker. */
final class Seat implements AutoCloseable {
    private static final List<String> JVM = List.of(
            "-Xmx128m",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData");

    final Role role;
    final TcpProxy databaseLink;
    final List<TcpProxy> brokerLinks;

    private final int index;
    private final Stage stage;
    private final List<Integer> processes = new ArrayList<>();
    private JavaProcess running;

    Seat(Role role, int index, Stage stage) {
        this.role = role;
        this.index = index;
        this.stage = stage;
        this.databaseLink =
                TcpProxy.to(stage.database().host(), stage.database().port());
        this.brokerLinks = stage.cluster().nodes().stream()
                .map(node -> TcpProxy.to(node.host(), node.port()))
                .toList();
    }

    void start() throws IOException {
        int process = stage.processes().incrementAndGet();
        Database database = stage.database();
        Member.Settings settings = new Member.Settings(
                role,
                index,
                process,
                stage.folder().path().toString(),
                stage.scenario(),
                new Member.Login(database.jdbcUrlVia(databaseLink.port()), database.user(), database.password()),
                stage.cluster().uriVia(brokerLinks.stream().map(TcpProxy::port).toList()));
        List<String> options = new ArrayList<>(JVM);
        options.add("-Dorg.slf4j.simpleLogger.logFile=" + stage.folder().log(role, process));
        options.add("-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");
        options.add("-Dorg.slf4j.simpleLogger.log.io.rabbitoutbox=info");
        running = JavaProcess.start(
                Member.class, options, Map.of(Member.VARIABLE, new String(Member.SETTINGS.encode(settings), UTF_8)));
        processes.add(process);
    }

    void kill() {
        if (running != null) {
            running.close();
            running = null;
        }
    }

    Fault freeze() {
        return running.freeze();
    }

    /** Restarts a process that a killer message has halted, as a supervisor would. Any other end is a failure. */
    void revive() throws IOException {
        OptionalInt status = running == null ? OptionalInt.empty() : running.exitStatus();
        if (status.isPresent() && status.getAsInt() != Handlers.KILLED_BY_MESSAGE) {
            String output = running.output();
            kill();
            throw new IllegalStateException(this + " ended with status " + status.getAsInt() + ":\n" + output);
        } else if (status.isPresent()) {
            kill();
            start();
        }
    }

    /** The numbers of its processes so far. */
    List<Integer> processes() {
        return List.copyOf(processes);
    }

    /** What its latest process last reported. */
    List<String> problems() {
        List<Vitals> vitals =
                stage.folder().vitals(processes.get(processes.size() - 1)).read();
        return vitals.isEmpty()
                ? List.of("starting")
                : vitals.get(vitals.size() - 1).problems();
    }

    @Override
    public void close() {
        kill();
        databaseLink.close();
        brokerLinks.forEach(TcpProxy::close);
    }

    @Override
    public String toString() {
        return role + " " + index;
    }
}
