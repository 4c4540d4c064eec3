package io.rabbitoutbox.sidecar.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.status.QueueCounts;
import io.rabbitoutbox.sidecar.status.QueueSurvey;
import io.rabbitoutbox.sidecar.status.Subscribers;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Show what waits, who relays, and which keys are held.")
final class Status implements Action {
    private static final int HELD_KEYS = 20;

    private record OutboxStatus(
            String name,
            @JsonUnwrapped TableCounts tables,
            @Nullable List<QueueCounts.Count> queues) {}

    private record Totals(long pending, long scheduled, long parked, long held, List<OutboxStatus> outboxes) {}

    @Option(names = "--queues", description = "Also ask the broker for the depths of the queues.")
    boolean queues;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        List<OutboxStatus> all = call.outboxes(call.config(queues ? Config.Need.BROKER : Config.Need.DATABASE)).stream()
                .map(this::read)
                .toList();
        if (json) {
            Function<ToLongFunction<TableCounts>, Long> sum = part ->
                    all.stream().map(OutboxStatus::tables).mapToLong(part).sum();
            call.out.println(Json.write(new Totals(
                    sum.apply(TableCounts::pending),
                    sum.apply(TableCounts::scheduled),
                    sum.apply(TableCounts::parked),
                    sum.apply(TableCounts::held),
                    all)));
        } else {
            all.forEach(one -> print(call.out, one));
        }
        return ExitCode.OK;
    }

    private OutboxStatus read(OutboxConfig config) {
        try (Connections outbox = new Connections(config)) {
            TableCounts tables = TableCounts.read(outbox, Long.MAX_VALUE, HELD_KEYS);
            return new OutboxStatus(
                    config.name,
                    tables,
                    outbox.inspector()
                            .filter(inspector -> queues)
                            .map(inspector -> new QueueSurvey(config, inspector)
                                    .read(Subscribers.of(tables.subscriptions(), outbox.diagnostics.subscriptions()))
                                    .queues())
                            .orElse(null));
        }
    }

    private static void print(PrintWriter out, OutboxStatus one) {
        TableCounts tables = one.tables;
        String causes = tables.parkedByCause().entrySet().stream()
                .filter(cause -> cause.getValue() > 0)
                .map(cause -> cause.getValue() + " " + Parse.name(cause.getKey()))
                .collect(Collectors.joining(", "));
        Terminal.field(out, "outbox", one.name);
        Terminal.field(
                out,
                "pending",
                tables.pending()
                        + (tables.pending() == 0
                                ? ""
                                : " (the oldest for " + Math.round(tables.oldestAgeSeconds()) + "s)"));
        Terminal.field(out, "scheduled", tables.scheduled());
        Terminal.field(out, "held", tables.held());
        Terminal.field(out, "parked", tables.parked() + (causes.isEmpty() ? "" : " (" + causes + ")"));
        Terminal.field(
                out,
                "relays",
                tables.relays().size()
                        + (tables.relayPause() == null
                                ? ""
                                : " (" + SubscriptionList.describe(tables.relayPause()) + ")"));
        section(
                out,
                List.of("RELAY", "HOST", "STATE", "PARTITIONS"),
                tables.relays(),
                relay -> Terminal.row(
                        relay.name(),
                        relay.host(),
                        switch (relay.role()) {
                            case ACTIVE -> "leading";
                            case STANDBY -> "standby";
                            case NO_BROKER -> "no broker";
                            case PAUSED -> "paused";
                        },
                        relay.partitions().stream().map(String::valueOf).collect(Collectors.joining(","))));
        section(out, SubscriptionList.TITLES, tables.subscriptions(), SubscriptionList::row);
        section(
                out,
                List.of("HELD KEY", "BY", "WAITING", "SINCE", "PARKED ID", "ERROR"),
                tables.heldKeys(),
                key -> Terminal.row(
                        key.orderingKey(),
                        requireNonNullElse(key.subscription(), "relay"),
                        key.waiting(),
                        key.since(),
                        key.parkedId(),
                        Terminal.firstLine(key.error())));
        section(
                out,
                List.of("QUEUE", "ROLE", "MESSAGES", "CONSUMERS"),
                one.queues == null ? List.<QueueCounts.Count>of() : one.queues,
                queue -> Terminal.row(queue.name(), queue.role(), queue.messages(), queue.consumers()));
        out.println();
    }

    private static <T> void section(
            PrintWriter out, List<String> titles, List<T> items, Function<T, @Nullable Object[]> cells) {
        if (!items.isEmpty()) {
            out.println();
        }
        Terminal.table(out, titles, items, cells);
    }
}
