package io.rabbitoutbox.sidecar.cli;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.text.Advice;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Builds the command line, and turns failures into one message and an exit status. */
@Command(
        name = "outbox-sidecar",
        description = "Relays an outbox to RabbitMQ, and shows and mends what is stuck.",
        footer = {"", "Exit status: 0 done; 1 failed, or done only in part; 2 wrong usage or configuration."})
public final class Cli {
    static final int DONE = 0;
    static final int FAILED = 1;
    static final int USAGE = 2;

    private static final Pattern SECRET = Pattern.compile("(?i)((?:password|token)[^=\\s']*=|://)[^\\s']+");

    @Command(description = "List, inspect, replay and discard parked messages.")
    private static final class ParkedCommands {}

    @Command(description = "List and cancel messages whose time has not come.")
    private static final class ScheduledCommands {}

    private Cli() {}

    public static int execute(String[] args, Map<String, String> environment, PrintWriter out, PrintWriter err) {
        CommandLine cli = group(new Cli())
                .addSubcommand("run", leaf(new Run(), true))
                .addSubcommand("migrate", leaf(new Migrate(), false))
                .addSubcommand("status", leaf(new Status(), false))
                .addSubcommand(
                        "parked",
                        group(new ParkedCommands())
                                .addSubcommand("list", leaf(new ParkedList(), false))
                                .addSubcommand("show", leaf(new ParkedShow(), false))
                                .addSubcommand("replay", leaf(new ParkedChange.Replay(), false))
                                .addSubcommand("discard", leaf(new ParkedChange.Discard(), false)))
                .addSubcommand(
                        "scheduled",
                        group(new ScheduledCommands())
                                .addSubcommand("list", leaf(new ScheduledList(), false))
                                .addSubcommand("cancel", leaf(new ScheduledCancel(), false)))
                .addSubcommand("doctor", leaf(new Doctor(), false));
        cli.getCommandSpec()
                .version("outbox-sidecar "
                        + requireNonNullElse(Cli.class.getPackage().getImplementationVersion(), "(not packaged)"))
                .addOption(OptionSpec.builder("--version")
                        .versionHelp(true)
                        .description("Show the version.")
                        .build());
        return cli.setOut(out)
                .setErr(err)
                // An id or an error text may start with @.
                .setExpandAtFiles(false)
                .setUsageHelpWidth(110)
                .setUsageHelpLongOptionsMaxWidth(34)
                .setParameterExceptionHandler((mistake, arguments) -> usageMistake(mistake))
                .setExecutionStrategy(parsed -> run(parsed, environment))
                .execute(args);
    }

    private static int run(ParseResult parsed, Map<String, String> environment) {
        if (CommandLine.printHelpIfRequested(parsed)) {
            return DONE;
        }
        List<CommandLine> path = parsed.asCommandLineList();
        CommandLine last = path.get(path.size() - 1);
        if (last.getCommandSpec().userObject() instanceof Action action) {
            try {
                return action.execute(new Invocation(last, environment));
            } catch (RuntimeException e) {
                return failure(e, last.getErr());
            }
        }
        last.usage(last.getErr());
        return USAGE;
    }

    private static CommandLine group(Object command) {
        CommandLine line = new CommandLine(command);
        line.getCommandSpec()
                .addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .description("Show this help.")
                        .build())
                .usageMessage()
                .abbreviateSynopsis(true)
                .sortOptions(false);
        return line;
    }

    private static CommandLine leaf(Action action, boolean listsSettings) {
        CommandLine line = group(action);
        Invocation.addOptions(line.getCommandSpec(), listsSettings);
        return line;
    }

    private static int usageMistake(ParameterException mistake) {
        PrintWriter err = mistake.getCommandLine().getErr();
        String message = String.valueOf(mistake.getMessage());
        if (mistake instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            // What follows an unknown option may be a password.
            String name = unmatched.getUnmatched().get(0).replaceFirst("(?s)=.*", "");
            message = name.matches("--.*-(password|token)")
                    ? "A secret has no flag, because other users can read a command line. Use " + name
                            + "-file or the environment."
                    : "Unknown argument " + Printable.quote(name)
                            + unmatched.getSuggestions().stream()
                                    .findFirst()
                                    .map(near -> "; did you mean " + near + "?")
                                    .orElse("");
        }
        err.println(Printable.line(SECRET.matcher(message).replaceAll("$1***")));
        err.println("See " + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help");
        return USAGE;
    }

    private static int failure(Exception failure, PrintWriter err) {
        if (failure instanceof IllegalArgumentException) {
            err.println(Terminal.lines(String.valueOf(failure.getMessage())));
            return USAGE;
        } else if (failure instanceof OutboxException) {
            err.println(Printable.line(Advice.of(failure)));
        } else {
            Printable.redacted(failure).printStackTrace(err);
        }
        return FAILED;
    }
}
