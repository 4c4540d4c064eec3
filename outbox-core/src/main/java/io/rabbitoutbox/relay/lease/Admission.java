package io.rabbitoutbox.relay.lease;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks at each heartbeat that this relay may work on the outbox. It throws {@link SetupException} if not. */
public final class Admission {
    private static final Duration TABLE_CHECK_PERIOD = Duration.ofSeconds(10);

    /** One failover changes the server once. Several changes within this time mean that connections are spread. */
    private static final Duration SERVER_MEMORY = Duration.ofSeconds(15);

    private static final int MAX_SERVER_CHANGES = 2;

    private final Scheduler scheduler;
    private final StorePorts store;
    private final Supplier<Optional<String>> destination;
    private Deadline checkTablesAt;
    private @Nullable String admittedTo;
    private long serverRun;
    private volatile int serverChanges;
    private volatile Deadline forgetChangesAt;

    public Admission(Scheduler scheduler, StorePorts store, Supplier<Optional<String>> destination) {
        this.scheduler = scheduler;
        this.store = store;
        this.destination = destination;
        this.checkTablesAt = Deadline.after(scheduler, Duration.ZERO);
        this.forgetChangesAt = checkTablesAt;
    }

    public @Nullable String destination() {
        return destination.get().orElse(null);
    }

    /** A relay that is refused writes no heartbeat, so it cannot get another one refused in turn. */
    public void beforeJoining(String relay, @Nullable String to) {
        if (checkTablesAt.hasPassed()) {
            store.relay().requireSoundTables();
            checkTablesAt = Deadline.after(scheduler, TABLE_CHECK_PERIOD);
        }
        if (to != null && !to.equals(admittedTo)) {
            requireAgreement(relay, to, store.leases().view());
        }
    }

    /** Looks again, because relays that start together see each other only after their heartbeats. */
    public void afterJoining(String relay, @Nullable String to, LeaseStore.View view) {
        if (to != null && !to.equals(admittedTo)) {
            requireAgreement(relay, to, view);
        }
        admittedTo = to;
        if (serverRun != 0 && serverRun != view.serverRun()) {
            serverChanges = forgetChangesAt.hasPassed() ? 1 : serverChanges + 1;
            forgetChangesAt = Deadline.after(scheduler, SERVER_MEMORY);
        }
        serverRun = view.serverRun();
    }

    public Optional<Throwable> failure() {
        return serverChanges <= MAX_SERVER_CHANGES || forgetChangesAt.hasPassed()
                ? Optional.empty()
                : Optional.of(
                        new OutboxException("The relay's connections reach several database servers in turn, or the"
                                + " server keeps restarting. Let a relay use one node of a cluster at a time."));
    }

    private static void requireAgreement(String relay, String to, LeaseStore.View view) {
        for (LeaseStore.Member member : view.members()) {
            String other = member.destination();
            if (other != null
                    && !member.name().equals(relay)
                    && other.lines().noneMatch(to.lines().toList()::contains)) {
                throw new SetupException(
                        SetupException.Code.INSTANCES_DISAGREE,
                        "This relay publishes to " + firstName(to) + ", but a running relay of the same"
                                + " tables publishes to " + firstName(other)
                                + ".",
                        "Give each service its own schema or table prefix."
                                + " To move the outbox, stop the relays of the old broker. If both are nodes of one cluster, set"
                                + " its cluster_name, or list the same hosts for all relays.");
            }
        }
    }

    private static String firstName(String destination) {
        return Text.line(destination.lines().findFirst().orElse(""));
    }
}
