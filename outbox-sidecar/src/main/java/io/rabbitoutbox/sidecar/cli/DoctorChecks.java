package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.config.Topology;
import io.rabbitoutbox.sidecar.policy.PolicyCheck;
import io.rabbitoutbox.sidecar.policy.PolicyReport;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.status.QueueSurvey;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.text.Advice;
import io.rabbitoutbox.sidecar.text.Terminal;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Inspector;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The doctor's checks of one outbox. They create no table, queue or exchange, and deliver no message. */
final class DoctorChecks {
    static final String FAIL = "fail";
    private static final String WARN = "warn";
    private static final String OK = "ok";

    record Finding(String outbox, String result, String subject, String detail, String fix) {}

    private final Connections outbox;
    private final OutboxConfig config;
    private final List<Finding> findings = new ArrayList<>();
    private final Set<String> exchanges = new TreeSet<>();
    private List<String> subscriptions = List.of();

    DoctorChecks(Connections outbox) {
        this.outbox = outbox;
        this.config = outbox.config;
    }

    List<Finding> run() {
        attempt("database", "Check jdbc.url, jdbc.user and jdbc.password, and that the server runs.", this::database);
        outbox.rabbit.ifPresentOrElse(
                rabbit -> attempt("broker", "Check amqp.uri, and that the broker runs.", () -> broker(rabbit)),
                () -> note(config.observeOnly ? WARN : FAIL, "broker", "none is configured", "Set OUTBOX_AMQP_URI."));
        outbox.rabbit
                .filter(rabbit -> config.management().isPresent())
                .ifPresent(rabbit -> attempt(
                        "management",
                        "Check amqp.management-url, and that the plugin rabbitmq_management is enabled.",
                        () -> management(rabbit.ports().inspector())));
        return findings;
    }

    private void database() {
        TableCounts counts = TableCounts.read(outbox.monitor, 100_000);
        note(OK, "database", "connected, and the tables are up to date", "");
        List<String> refused = outbox.diagnostics.refusedStatements();
        if (refused.isEmpty()) {
            note(OK, "permissions", "the user may read and write the tables", "");
        }
        refused.forEach(statement -> note(
                FAIL,
                "permissions",
                statement,
                "Grant SELECT, INSERT, UPDATE and DELETE on that table, on a server that takes writes."));
        attempt(
                "safeguards",
                "",
                () -> outbox.diagnostics.problems().forEach(problem -> note(FAIL, "safeguards", problem, "")));
        if (counts.connectedRelays() == 0) {
            note(
                    WARN,
                    "relays",
                    "none is connected to the broker",
                    "Start the run command, or the service that embeds a relay.");
        } else {
            note(OK, "relays", counts.connectedRelays() + " connected to the broker", "");
        }
        if (counts.parked() > 0) {
            note(WARN, "parking", Terminal.messages(counts.parked()) + " parked", "See why with parked list --group.");
        }
        exchanges.addAll(outbox.diagnostics.destinations());
        subscriptions = outbox.diagnostics.subscriptions();
    }

    private void broker(Rabbit rabbit) {
        Inspector inspector = rabbit.ports().inspector();
        inspector.ping();
        note(OK, "broker", "connected", "");
        try (Rabbit verifier = config.rabbit().orElseThrow().verifyOnly().build()) {
            for (Exchange exchange : config.topology.exchanges()) {
                exchanges.remove(exchange.name());
                if (declared(
                        exchange.toString(),
                        exchange.kind() == Exchange.Kind.EXISTING,
                        () -> isIncomplete(inspector, exchange),
                        verifier,
                        broker -> broker.declare(exchange))) {
                    publishing(inspector, exchange.name());
                }
            }
            for (Topology.Queue queue : config.topology.queues()) {
                WorkQueue unbound = queue.unbound();
                declared(
                        unbound.toString(),
                        unbound.kind() == WorkQueue.Kind.EXISTING,
                        () -> isIncomplete(inspector, unbound),
                        verifier,
                        broker -> broker.declare(unbound, false));
            }
        }
        exchanges.addAll(config.watchedExchanges);
        for (String name : exchanges) {
            attempt("exchange " + Text.quote(name), "", () -> {
                if (inspector.hasExchange(name)) {
                    publishing(inspector, name);
                } else {
                    note(
                            FAIL,
                            "exchange " + Text.quote(name),
                            "it does not exist, and is watched or has messages waiting",
                            "Declare it under exchanges in the YAML file, or correct the producer.");
                }
            });
        }
        new QueueSurvey(config, inspector)
                .read(subscriptions)
                .problems()
                .forEach(problem -> note(WARN, "queues", problem, "Start whatever declares and consumes it."));
    }

    /** Declares only what exists in full, which changes nothing and makes the broker compare its arguments. */
    private boolean declared(
            String subject,
            boolean isOthers,
            BooleanSupplier isIncomplete,
            Rabbit verifier,
            Consumer<BrokerPorts> declaration) {
        boolean ours = !isOthers && !config.verifyOnly && !config.observeOnly;
        try {
            declaration.accept(verifier.ports());
        } catch (SetupException e) {
            boolean toBeDeclared = ours && isKnown(isIncomplete);
            note(
                    toBeDeclared ? WARN : FAIL,
                    subject,
                    Advice.of(e),
                    toBeDeclared ? "The run command declares it." : "Have its owner declare it.");
            return false;
        }
        attempt(subject, "", () -> {
            if (ours) {
                declaration.accept(outbox.rabbit.orElseThrow().ports());
            }
            note(OK, subject, ours ? "it exists as described" : "it exists", "");
        });
        return true;
    }

    private static boolean isIncomplete(Inspector inspector, Exchange exchange) {
        return !inspector.hasExchange(exchange.name())
                || (exchange.unroutable() == Unroutable.CAPTURE
                        && inspector.ofExchange(exchange.name(), exchange.delays()).stream()
                                .anyMatch(queue -> inspector.depth(queue.name()).isEmpty()
                                        || (queue.role() != Inspector.Role.DEAD
                                                && !inspector.hasExchange(queue.name()))));
    }

    private static boolean isIncomplete(Inspector inspector, WorkQueue work) {
        return inspector.ofQueue(work.name(), List.of()).stream()
                .anyMatch(queue -> queue.role() != Inspector.Role.DUE
                        && inspector.depth(queue.name()).isEmpty());
    }

    private static boolean isKnown(BooleanSupplier fact) {
        try {
            return fact.getAsBoolean();
        } catch (SetupException e) {
            // The login may not ask, and so may not declare either.
            return false;
        }
    }

    private void management(Inspector inspector) {
        PolicyReport review = PolicyCheck.read(config, inspector, subscriptions, exchanges);
        if (review.risks().isEmpty()) {
            note(OK, "management", "no policy endangers the known queues and exchanges, and no binding is missing", "");
        }
        review.risks().forEach(risk -> note(risk.severe() ? FAIL : WARN, risk.subject(), risk.detail(), risk.fix()));
        review.unacknowledged().forEach((queue, count) -> {
            if (count > 0) {
                note(OK, "queue " + Text.quote(queue), Terminal.messages(count) + " delivered and unacknowledged", "");
            }
        });
    }

    private void publishing(Inspector inspector, String exchange) {
        if (!config.observeOnly) {
            String subject = "exchange " + Text.quote(exchange);
            attempt(subject, "Grant the login the write permission on it, or clear the broker's alarm.", () -> {
                inspector.checkPublishing(exchange);
                note(OK, subject, "the login may publish to it", "");
            });
        }
    }

    private void attempt(String subject, String fix, Runnable check) {
        try {
            check.run();
        } catch (OutboxException e) {
            String detail = Advice.of(e);
            // A message that ends in a full stop carries its own remedy.
            note(FAIL, subject, detail, detail.endsWith(".") ? "" : fix);
        }
    }

    private void note(String result, String subject, String detail, String fix) {
        findings.add(new Finding(config.name, result, subject, detail, fix));
    }
}
