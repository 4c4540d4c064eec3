package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.sent.SentCount;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sidecar.cli.options.ActorOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.cli.options.ListOptions;
import io.rabbitoutbox.sidecar.cli.options.SentOptions;
import io.rabbitoutbox.sidecar.cli.options.ShowOptions;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "sent",
        description = "List, inspect and resend the messages that the relays have kept.",
        subcommands = {SentCommands.Listing.class, SentCommands.Show.class, SentCommands.Resend.class})
final class SentCommands {
    @Command(name = "list", description = "List kept messages, oldest first.")
    static final class Listing implements Action {
        @Mixin
        SentOptions selection = new SentOptions();

        @Mixin
        ListOptions listing = new ListOptions();

        @Option(names = "--after", paramLabel = "ID", description = "Go on after this row number.")
        long after;

        @Override
        public int execute(Invocation call) {
            SentFilter filter = selection.filter();
            try (Connections outbox = call.connect()) {
                return listing.print(
                        call,
                        limit -> outbox.sent.list(filter, after, limit),
                        List.of("ID", "SENT", "EXCHANGE", "ROUTING KEY", "ORDERING KEY", "MESSAGE ID"),
                        row -> Terminal.row(
                                row.id(),
                                row.sentAt(),
                                row.exchange(),
                                row.routingKey(),
                                row.orderingKey(),
                                row.messageId()),
                        last -> "go on with --after " + last.id());
            }
        }
    }

    @Command(name = "show", description = "Show one kept message with its headers and payload.")
    static final class Show implements Action {
        @Parameters(paramLabel = "ID", description = "Its row number, as sent list shows it.")
        long id;

        @Mixin
        ShowOptions showing = new ShowOptions();

        @Override
        public int execute(Invocation call) {
            try (Connections outbox = call.connect()) {
                return showing.print(
                        call.out,
                        id,
                        outbox.sent
                                .message(id)
                                .orElseThrow(() -> new OutboxException("No kept message has the id " + id + ".")));
            }
        }
    }

    @Command(name = "resend", description = "Send kept messages again, with their ids and in their keys' order.")
    static final class Resend implements Action {
        private record Result(long matched, long resent, boolean dryRun) {}

        @Mixin
        SentOptions selection = new SentOptions();

        @Option(names = "--all", description = "Every kept message.")
        boolean all;

        @Option(
                names = "--to",
                paramLabel = "QUEUE",
                description = "Only to the subscription with this queue, rather than to their exchanges.")
        @Nullable
        String queue;

        @Mixin
        ActorOptions who = new ActorOptions();

        @Option(names = "--dry-run", description = "Only count the messages that match.")
        boolean dryRun;

        @Option(names = "--json", description = "Print JSON.")
        boolean json;

        @Override
        public int execute(Invocation call) {
            SentFilter filter = selection.filter();
            if (all != filter.equals(SentFilter.all())) {
                throw new IllegalArgumentException(
                        "Say which messages: give either a filter, such as --since, or --all.");
            }
            try (Connections outbox = call.connect()) {
                if (queue != null) {
                    outbox.requireQueue(queue);
                }
                SentCount matched = outbox.sent.count(filter);
                long resent = dryRun ? 0 : resend(call, outbox, filter, matched);
                call.out.println(
                        json
                                ? Json.write(new Result(matched.count(), resent, dryRun))
                                : dryRun
                                        ? Terminal.messages(matched.count()) + " would be resent."
                                        : Terminal.messages(resent) + " put in the outbox to be resent.");
                return ExitCode.OK;
            }
        }

        private long resend(Invocation call, Connections outbox, SentFilter filter, SentCount matched) {
            var sent = outbox.sent.by(who.actor()).withProgress(new ProgressLines(call.err, matched.count(), "resent"));
            SentFilter counted = filter.upTo(matched.lastId());
            return queue == null ? sent.resend(counted) : sent.resendTo(queue, counted);
        }
    }
}
