package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.control.BindingInfo;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.control.Retired;
import io.rabbitoutbox.sidecar.cli.options.ActorOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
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
        name = "retire",
        description = "Remove the queues and bindings that a subscription has left behind, and keep their messages.")
final class Retire implements Action {
    private record Result(
            List<QueueInfo> queues, List<BindingInfo> bindings, long moved, long parked, boolean dryRun) {}

    @Parameters(paramLabel = "SUBSCRIPTION", description = "A name, as the subscriptions command shows it.")
    String subscription = "";

    @Option(
            names = "--entirely",
            description = "The subscription is gone for good: remove all of it, and park its messages.")
    boolean entirely;

    @Option(
            names = "--former-queue",
            paramLabel = "NAME",
            description = "Also this queue, which it left without a record, as under version 0.1.0.")
    @Nullable
    String formerQueue;

    @Mixin
    ActorOptions who = new ActorOptions();

    @Option(names = "--dry-run", description = "Only list what would go.")
    boolean dryRun;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        try (Connections outbox = call.connect()) {
            if (!dryRun && outbox.rabbit.isEmpty()) {
                throw new IllegalArgumentException("Retiring needs the broker: set OUTBOX_AMQP_URI.");
            }
            Control control = (formerQueue == null ? outbox.control : outbox.control.withFormerQueue(formerQueue))
                    .by(who.actor());
            Retired retired = dryRun
                    ? control.previewRetire(subscription, entirely)
                    : entirely ? control.retireEntirely(subscription) : control.retire(subscription);
            List<String> gone = SubscriptionList.describe(retired.queues(), retired.bindings());
            if (json) {
                call.out.println(Json.write(
                        new Result(retired.queues(), retired.bindings(), retired.moved(), retired.parked(), dryRun)));
            } else if (gone.isEmpty()) {
                call.out.println("Nothing is left behind.");
            } else {
                gone.forEach(part -> call.out.println((dryRun ? "Would remove " : "Removed ") + part));
                if (!dryRun) {
                    call.out.println(
                            Terminal.messages(retired.moved()) + " moved, and " + retired.parked() + " parked.");
                }
            }
            return ExitCode.OK;
        }
    }
}
