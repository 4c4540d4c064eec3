package io.rabbitoutbox.sidecar.internal.cli;

import io.rabbitoutbox.internal.Text;
import io.rabbitoutbox.sidecar.internal.config.Config;
import io.rabbitoutbox.sidecar.internal.config.OutboxConfig;
import io.rabbitoutbox.sidecar.internal.outbox.Connected;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Create or upgrade the tables, or print their SQL.")
final class Migrate implements Action {
    @Option(
            names = "--print",
            arity = "0..1",
            paramLabel = "DATABASE",
            description = "Only print the SQL, for postgresql, mysql, mariadb or h2; by default for jdbc.url.")
    @Nullable
    String print;

    @Override
    public int execute(Invocation call) {
        boolean named = print != null && !print.isEmpty();
        for (OutboxConfig config : call.outboxes(call.config(named ? Config.Need.NOTHING : Config.Need.DATABASE))) {
            try (Connected outbox = new Connected(config)) {
                if (print != null) {
                    call.out.println(outbox.store.schemaSql(named ? print : config.databaseKind()));
                } else {
                    outbox.store.migrate();
                    call.out.println("The tables of " + Text.quote(config.name) + " are up to date.");
                }
            }
        }
        return Cli.DONE;
    }
}
