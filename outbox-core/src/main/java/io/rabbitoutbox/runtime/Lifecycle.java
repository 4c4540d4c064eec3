package io.rabbitoutbox.runtime;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Health;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The one-way life of a relay or a subscription: built, started, closed. */
public final class Lifecycle {
    private final String subject;
    private final Scheduler scheduler;
    private final Supplier<Stream<Optional<Throwable>>> failures;
    private volatile Runnable letJvmEnd = () -> {};
    private volatile boolean started;
    private volatile boolean closed;

    public Lifecycle(String subject, Scheduler scheduler, Supplier<Stream<Optional<Throwable>>> failures) {
        this.subject = subject;
        this.scheduler = scheduler;
        this.failures = failures;
    }

    /** Makes a first use of the database. A wrong set-up fails the start, but an outage is left to be waited out. */
    public static void checkSetup(Runnable firstUse) {
        try {
            firstUse.run();
        } catch (SetupException e) {
            throw e;
        } catch (OutboxException e) {
            LoggerFactory.getLogger("io.rabbitoutbox").info("Starting without the database: {}", e.getMessage());
        }
    }

    /** Runs the action unless it has succeeded before. The JVM then lasts until the close, or a fault in the set-up. */
    public synchronized void start(Scheduler.Client client, Runnable action) {
        if (closed) {
            throw new IllegalStateException(subject + " is closed; build a new one");
        } else if (!started) {
            action.run();
            started = true;
            letJvmEnd = scheduler.keepAlive(client);
        }
    }

    /** Runs the action once, and only after a start. */
    public synchronized void close(Runnable action) {
        boolean running = started && !closed;
        closed = true;
        try {
            if (running) {
                action.run();
            }
        } finally {
            letJvmEnd.run();
        }
    }

    public Health health() {
        return Health.ofFailures(current().stream()
                .map(failure ->
                        failure instanceof OutboxException ours ? ours : new OutboxException(Errors.summary(failure)))
                .toList());
    }

    /** Waits until nothing fails, but not for a failure that waiting will not cure. */
    public void awaitReady(Duration timeout) {
        AtomicReference<List<Throwable>> last = new AtomicReference<>(List.of());
        Deadline.after(scheduler, timeout).await(() -> {
            List<Throwable> now = current();
            last.set(now);
            return now.isEmpty() || now.stream().anyMatch(SetupException.class::isInstance);
        });
        List<Throwable> found = requireNonNull(last.get());
        for (Throwable failure : found) {
            if (failure instanceof SetupException setup) {
                // A main method that dies of this must not leave a process that looks alive.
                letJvmEnd.run();
                throw new SetupException(setup.code(), subject + " cannot run: " + setup.problem(), setup.remedy());
            }
        }
        if (!found.isEmpty()) {
            String causes = found.stream().map(Errors::summary).distinct().collect(Collectors.joining("; "));
            throw new OutboxException(subject + " is not ready after " + Text.of(timeout) + ": " + causes);
        }
    }

    private List<Throwable> current() {
        if (closed || !started) {
            return List.of(new OutboxException(subject + (closed ? " is closed" : " has not been started")));
        }
        return failures.get().flatMap(Optional::stream).toList();
    }
}
