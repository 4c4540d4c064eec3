package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.lookup.TraceEvent;
import io.rabbitoutbox.lookup.TracedMessage;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "trace", description = "Show what happened to messages, in all outboxes and in order of time.")
final class TraceCommand implements Action {
    @Parameters(paramLabel = "WORD", description = "A message id, an ordering key or a correlation id.")
    String word = "";

    @Option(names = "--json", description = "Print JSON, with the whole text of each error.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        List<Connections> outboxes = new ArrayList<>();
        try {
            call.outboxes(call.config(Config.Need.DATABASE)).forEach(config -> outboxes.add(new Connections(config)));
            Trace trace = Lookup.of(
                            outboxes.stream().map(outbox -> outbox.store).toList())
                    .trace(word);
            if (json) {
                call.out.println(Json.write(trace));
            } else {
                print(call, trace);
            }
            return trace.gaps().stream().anyMatch(gap -> gap.kind() == Trace.Gap.Kind.UNREACHABLE)
                    ? ExitCode.SOFTWARE
                    : ExitCode.OK;
        } finally {
            outboxes.forEach(Connections::close);
        }
    }

    private void print(Invocation call, Trace trace) {
        if (trace.events().isEmpty()) {
            call.out.println("Nothing is known of " + Printable.quote(word) + ".");
        }
        Terminal.table(
                call.out,
                List.of("TIME", "OUTBOX", "MESSAGE ID", "EVENT", "SUBSCRIPTION", "DETAIL"),
                trace.events(),
                event -> Terminal.row(
                        event.at(),
                        event.outbox(),
                        event.message().messageId(),
                        event.kind(),
                        event.subscription(),
                        detail(event)));
        call.out.println();
        call.out.println("What this cannot show:");
        trace.gaps()
                .forEach(gap -> call.out.println(
                        Printable.line("- " + (gap.outbox() == null ? "" : gap.outbox() + ": ") + gap.text())));
    }

    private static String detail(TraceEvent event) {
        TracedMessage message = event.message();
        StringJoiner parts = new StringJoiner(", ");
        switch (event.kind()) {
            case ENQUEUED, SCHEDULED -> {
                parts.add("to " + Printable.quote(message.exchange()) + " as " + Printable.quote(message.routingKey()));
                Optional.ofNullable(message.causedBy()).ifPresent(id -> parts.add("caused by " + id));
            }
            case FAILED -> parts.add("attempt " + event.attempts());
            case PARKED -> Optional.ofNullable(event.cause()).map(Parse::name).ifPresent(parts::add);
            case WAITING -> Optional.ofNullable(event.behind()).ifPresent(id -> parts.add("behind " + id));
            default -> {}
        }
        if (event.parkedId() != null) {
            parts.add((event.kind() == TraceEvent.Kind.MENDED ? "original " : "parked as row ") + event.parkedId());
        }
        Instant due = event.dueAt();
        if (due != null && event.kind() != TraceEvent.Kind.FAILED) {
            parts.add("due " + due.truncatedTo(ChronoUnit.SECONDS));
        }
        LoggedAction action = event.action();
        if (action != null) {
            parts.add("by " + action.actor() + (action.reason() == null ? "" : ": " + action.reason()));
        }
        Optional.ofNullable(event.error()).map(Terminal::firstLine).ifPresent(parts::add);
        return parts.toString();
    }
}
