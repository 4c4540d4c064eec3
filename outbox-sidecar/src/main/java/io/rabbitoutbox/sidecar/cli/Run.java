package io.rabbitoutbox.sidecar.cli;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.text.Advice;
import io.rabbitoutbox.sidecar.web.Access;
import io.rabbitoutbox.sidecar.web.WebServer;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(name = "run", description = "Relay, and serve metrics, health and the dashboard, until SIGTERM.")
final class Run implements Action {
    @Override
    public int execute(Invocation call) {
        Logger log = LoggerFactory.getLogger(Run.class);
        Config config = call.config(Config.Need.BROKER_TO_RELAY);
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        List<Worker> workers = call.outboxes(config).stream()
                .map(outbox -> new Worker(outbox, meters))
                .toList();
        Access access = new Access(config.address.getAddress().isLoopbackAddress(), config.token);
        WebServer server = new WebServer(config.address, access, workers, meters);
        Thread drain = new Thread(() -> {
            log.info("Stopping: waiting for the broker's confirms");
            inParallel(workers, Worker::close);
            server.close();
            log.info("Stopped");
            // The JVM would report a signal as a failure.
            Runtime.getRuntime().halt(ExitCode.OK);
        });
        Runtime.getRuntime().addShutdownHook(drain);
        try {
            inParallel(workers, Worker::start);
        } catch (RuntimeException e) {
            Runtime.getRuntime().removeShutdownHook(drain);
            inParallel(workers, Worker::close);
            server.close();
            throw e;
        }
        server.start();
        workers.forEach(worker -> log.info(
                "{} outbox {}",
                worker.outbox.config.settings.observeOnly ? "Observing" : "Relaying",
                Printable.quote(worker.outbox.config.name)));
        log.info(
                "Listening on {}{}",
                server.url(),
                access.hasDashboard() ? "" : ", without the dashboard: it needs http.token here");
        while (true) {
            LockSupport.park();
        }
    }

    /** Runs the step for all workers at once, so that one outbox whose server is away does not hold up the others. */
    private static void inParallel(List<Worker> workers, Consumer<Worker> step) {
        Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>();
        CompletableFuture.allOf(workers.stream()
                        .map(worker -> CompletableFuture.runAsync(
                                () -> {
                                    try {
                                        step.accept(worker);
                                    } catch (OutboxException e) {
                                        failures.add(new OutboxException(
                                                worker.outbox.config.name + ": " + Advice.of(e), e));
                                    }
                                },
                                task -> new Thread(task).start()))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
        if (!failures.isEmpty()) {
            throw failures.remove();
        }
    }
}
