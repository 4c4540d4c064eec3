package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.config.Topology;
import io.rabbitoutbox.sidecar.policy.PolicyCheck;
import io.rabbitoutbox.sidecar.policy.PolicyReport;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.status.QueueSurvey;
import io.rabbitoutbox.sidecar.status.Subscribers;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.text.Advice;
import io.rabbitoutbox.sidecar.text.Terminal;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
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
    private Subscribers subscribers = Subscribers.NONE;

    DoctorChecks(Connections outbox) {
        this.outbox = outbox;
        this.config = outbox.config;
    }

    List<Finding> run() {
        attempt("database", "Check jdbc.url, jdbc.user and jdbc.password, and that the server runs.", this::database);
        outbox.rabbit.ifPresentOrElse(
                rabbit -> attempt("broker", "Check amqp.uri, and that the broker runs.", () -> broker(rabbit)),
                () -> note(
                        config.settings.observeOnly ? WARN : FAIL,
                        "broker",
                        "none is configured",
                        "Set OUTBOX_AMQP_URI."));
        if (config.hasManagementApi()) {
            String fix = "Check amqp.management-url, and that the plugin rabbitmq_management is enabled.";
            attempt("management", fix, this::management);
        }
        return findings;
    }

    private void database() {
        TableCounts counts = TableCounts.read(outbox, 100_000, 0);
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
        subscribers = Subscribers.of(counts.subscriptions(), outbox.diagnostics.subscriptions());
        Optional.ofNullable(counts.relayPause())
                .ifPresent(
                        pause -> note(WARN, "relays", SubscriptionList.describe(pause), "Go on with resume --relay."));
        counts.subscriptions().forEach(this::subscription);
    }

    private void subscription(SubscriptionInfo subscription) {
        String subject = "subscription " + Printable.quote(subscription.name());
        Optional.ofNullable(subscription.pause())
                .ifPresent(pause ->
                        note(WARN, subject, SubscriptionList.describe(pause), "Go on with the resume command."));
        List<String> left = SubscriptionList.describe(subscription.leftQueues(), subscription.leftBindings());
        if (!left.isEmpty()) {
            note(
                    WARN,
                    subject,
                    "it has left behind " + String.join(", ", left),
                    "Remove that with the retire command.");
        }
    }

    private void broker(Rabbit rabbit) {
        Inspector inspector = rabbit.port(Inspector.class);
        inspector.ping();
        note(OK, "broker", "connected", "");
        try (Rabbit verifier = config.rabbit().orElseThrow().verifyOnly().build()) {
            for (Exchange exchange : config.topology.exchanges()) {
                exchanges.remove(exchange.name());
                boolean existing = exchange.kind() == Exchange.Kind.EXISTING;
                if (checkDeclared(exchange.toString(), existing, verifier, broker -> broker.declare(exchange))) {
                    publishing(inspector, exchange.name());
                }
            }
            for (Topology.Queue queue : config.topology.queues()) {
                WorkQueue unbound = queue.unbound();
                boolean existing = unbound.kind() == WorkQueue.Kind.EXISTING;
                checkDeclared(unbound.toString(), existing, verifier, broker -> broker.declare(unbound, false));
            }
        }
        exchanges.addAll(config.settings.watchedExchanges);
        for (String name : exchanges) {
            attempt("exchange " + Printable.quote(name), "", () -> {
                if (inspector.hasExchange(name)) {
                    publishing(inspector, name);
                } else {
                    note(
                            FAIL,
                            "exchange " + Printable.quote(name),
                            "it does not exist, and is watched or has messages waiting",
                            "Declare it under exchanges in the YAML file, or correct the producer.");
                }
            });
        }
        new QueueSurvey(config, inspector)
                .read(subscribers)
                .problems()
                .forEach(problem -> note(WARN, "queues", problem, "Start whatever declares and consumes it."));
    }

    /** Declares only what exists in full, which changes nothing and makes the broker compare its arguments. */
    private boolean checkDeclared(
            String subject, boolean declaredElsewhere, Rabbit verifier, Consumer<BrokerPorts> declaration) {
        boolean ours = !declaredElsewhere && !config.settings.verifyOnly && !config.settings.observeOnly;
        try {
            declaration.accept(verifier.ports());
        } catch (SetupException e) {
            boolean missing = e.code() == SetupException.Code.NOT_DECLARED;
            boolean toBeDeclared = ours && missing;
            note(
                    toBeDeclared ? WARN : FAIL,
                    subject,
                    e.problem(),
                    toBeDeclared
                            ? "The run command declares it."
                            : missing ? "Have its owner declare it." : Advice.remedy(e));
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

    private void management() {
        PolicyReport review = PolicyCheck.read(config, subscribers.workQueues(), exchanges);
        if (review.risks().isEmpty()) {
            note(OK, "management", "no policy endangers the known queues and exchanges, and no binding is missing", "");
        }
        review.risks().forEach(risk -> note(risk.severe() ? FAIL : WARN, risk.subject(), risk.detail(), risk.fix()));
        review.unacknowledged().forEach((queue, count) -> {
            if (count > 0) {
                note(
                        OK,
                        "queue " + Printable.quote(queue),
                        Terminal.messages(count) + " delivered and unacknowledged",
                        "");
            }
        });
    }

    private void publishing(Inspector inspector, String exchange) {
        if (!config.settings.observeOnly) {
            String subject = "exchange " + Printable.quote(exchange);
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
            boolean hasRemedy =
                    e instanceof SetupException setup && !setup.remedy().isEmpty();
            note(FAIL, subject, Advice.of(e), hasRemedy ? "" : fix);
        }
    }

    private void note(String result, String subject, String detail, String fix) {
        findings.add(new Finding(config.name, result, subject, detail, fix));
    }
}
