package io.rabbitoutbox.sidecar.cli;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.text.Advice;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Builds the command line, and turns failures into one message and an exit status. */
@Command(
        // The launcher sets this property, so that the help names the command that was typed.
        name = "${sys:rabbitoutbox.command:-outbox-sidecar}",
        description = "Relays an outbox to RabbitMQ, and shows and mends what is stuck.",
        footer = {"", "Exit status: 0 done; 1 failed, or done only in part; 2 wrong usage or configuration."},
        abbreviateSynopsis = true,
        sortOptions = false,
        scope = ScopeType.INHERIT,
        subcommands = {
            Run.class,
            Migrate.class,
            Status.class,
            TraceCommand.class,
            Cli.Parked.class,
            Cli.Scheduled.class,
            SentCommands.class,
            ActionList.class,
            SubscriptionList.class,
            PauseChange.Pause.class,
            PauseChange.Resume.class,
            RetryNow.class,
            Retire.class,
            HandBack.class,
            Doctor.class
        })
public final class Cli {

    private static final Pattern SECRET = Pattern.compile("(?i)((?:password|token)[^=\\s']*=|://)[^\\s']+");

    @Command(
            name = "parked",
            description = "List, inspect, replay, mend and discard parked messages.",
            subcommands = {
                ParkedList.class,
                ParkedShow.class,
                ParkedChange.Replay.class,
                ParkedMend.class,
                ParkedChange.Discard.class
            })
    static final class Parked {}

    @Command(
            name = "scheduled",
            description = "List and cancel messages whose time has not come.",
            subcommands = {ScheduledList.class, ScheduledCancel.class})
    static final class Scheduled {}

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Show the version.")
    boolean version;

    private Cli() {}

    public static int execute(String[] args, Map<String, String> environment, PrintWriter out, PrintWriter err) {
        CommandLine cli = new CommandLine(new Cli());
        addSettings(cli);
        cli.getCommandSpec()
                .version(cli.getCommandName() + " "
                        + requireNonNullElse(Cli.class.getPackage().getImplementationVersion(), "(not packaged)"));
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
            return ExitCode.OK;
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
        return ExitCode.USAGE;
    }

    private static void addSettings(CommandLine command) {
        command.getSubcommands().values().forEach(Cli::addSettings);
        if (command.getCommand() instanceof Action action) {
            Invocation.addOptions(command.getCommandSpec(), action instanceof Run);
        }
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
        return ExitCode.USAGE;
    }

    private static int failure(Exception failure, PrintWriter err) {
        if (failure instanceof IllegalArgumentException) {
            err.println(Terminal.lines(String.valueOf(failure.getMessage())));
            return ExitCode.USAGE;
        } else if (failure instanceof OutboxException) {
            err.println(Printable.line(Advice.of(failure)));
        } else {
            Printable.redacted(failure).printStackTrace(err);
        }
        return ExitCode.SOFTWARE;
    }
}
