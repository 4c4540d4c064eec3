package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.sidecar.cli.options.ActorOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.cli.options.TargetOptions;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "retry-now", description = "End the wait of a subscription's or the relay's retries.")
final class RetryNow implements Action {
    private record Result(@Nullable String subscription, long retries, boolean fromRetryQueues) {}

    @Mixin
    TargetOptions target = new TargetOptions();

    @Option(
            names = "--only",
            paramLabel = "ID_OR_KEY",
            description = "Only this message id or ordering key, if it waits in the database.")
    @Nullable
    String only;

    @Mixin
    ActorOptions who = new ActorOptions();

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        String subscription = target.subscription().orElse(null);
        try (Connections outbox = call.connect()) {
            long retries = retry(outbox.control.by(who.actor()), subscription);
            boolean fromQueues = subscription != null && only == null && outbox.rabbit.isPresent();
            call.out.println(
                    json
                            ? Json.write(new Result(subscription, retries, fromQueues))
                            : Terminal.messages(retries) + " made due.");
            if (only != null && retries == 0) {
                call.err.println(
                        "No such retry waits in the database. Those in a retry queue can only be run all together.");
                return ExitCode.SOFTWARE;
            } else if (subscription != null && only == null && !fromQueues) {
                call.err.println("Those in the retry queues still wait, since amqp.uri is not set.");
                return ExitCode.SOFTWARE;
            }
            return ExitCode.OK;
        }
    }

    private long retry(Control control, @Nullable String subscription) {
        if (subscription == null) {
            return only == null ? control.retryRelayNow() : control.retryRelayNow(only);
        }
        return only == null ? control.retryNow(subscription) : control.retryNow(subscription, only);
    }
}
