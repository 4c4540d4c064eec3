package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Advice;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(name = "migrate", description = "Create or upgrade the tables, or print their SQL.")
final class Migrate implements Action {
    @Option(
            names = "--print",
            arity = "0..1",
            paramLabel = "DATABASE",
            description = "Only print the SQL, for postgresql, mysql, mariadb or h2; by default for jdbc.url.")
    @Nullable
    String print;

    @Option(
            names = "--from",
            paramLabel = "REVISION",
            description =
                    "With --print, only what upgrades tables of this revision: 1 for those of 0.1.0, and later the revision in the format table.")
    int from;

    @Override
    public int execute(Invocation call) {
        if (from != 0 && print == null) {
            throw new IllegalArgumentException(
                    "--from needs --print. Without both, migrate finds the revision itself.");
        }
        boolean named = print != null && !print.isEmpty();
        for (OutboxConfig config : call.outboxes(call.config(named ? Config.Need.NOTHING : Config.Need.DATABASE))) {
            try (Connections outbox = new Connections(config)) {
                if (print != null) {
                    call.out.println(outbox.store.upgradeSql(
                            named
                                    ? print
                                    : config.settings.jdbcUrl.orElseThrow().get().kind,
                            from));
                } else {
                    outbox.store.migrate();
                    call.out.println("The tables of " + Printable.quote(config.name) + " are now up to date.");
                    reportTriggers(outbox, call);
                }
            }
        }
        return ExitCode.OK;
    }

    /** Neither outcome is a failure, since the relay and Java's enqueue work without the triggers. */
    private static void reportTriggers(Connections outbox, Invocation call) {
        try {
            outbox.diagnostics.missingTriggersSql().ifPresent(sql -> call.out.println("""
                    The server forbade this user to create the triggers. Without them, a key's messages keep their order only
                    if each SQL producer locks the key itself. Have an administrator run this:

                    """ + sql));
        } catch (SetupException e) {
            call.err.println("The triggers could not be checked; run doctor as the service's user. "
                    + Printable.line(Advice.of(e)));
        }
    }
}
