package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.sidecar.cli.options.ActorOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "hand-back",
        description =
                "Return a stopped subscription's retries, held and parked messages to its queue, for a plain listener.")
final class HandBack implements Action {
    private record Result(String subscription, long messages) {}

    @Parameters(paramLabel = "SUBSCRIPTION", description = "A name, as the subscriptions command shows it.")
    String subscription = "";

    @Mixin
    ActorOptions who = new ActorOptions();

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        try (Connections outbox = call.connect()) {
            if (outbox.rabbit.isEmpty()) {
                throw new IllegalArgumentException("Handing back needs the broker: set OUTBOX_AMQP_URI.");
            }
            long messages = outbox.control.by(who.actor()).handBack(subscription);
            call.out.println(
                    json
                            ? Json.write(new Result(subscription, messages))
                            : Terminal.messages(messages) + " handed back.");
            return ExitCode.OK;
        }
    }
}
