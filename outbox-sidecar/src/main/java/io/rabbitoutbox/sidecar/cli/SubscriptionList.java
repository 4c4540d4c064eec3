package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.control.BindingInfo;
import io.rabbitoutbox.control.InstanceInfo;
import io.rabbitoutbox.control.Pause;
import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(
        name = "subscriptions",
        description = "List the subscriptions with their instances, and what they have left behind.")
final class SubscriptionList implements Action {
    static final List<String> TITLES = List.of("SUBSCRIPTION", "STATE", "INSTANCES", "QUEUE", "LADDER", "LEFT BEHIND");

    @Option(names = "--json", description = "Print a JSON array.")
    boolean json;

    @Override
    public int execute(Invocation call) {
        try (Connections outbox = call.connect()) {
            List<SubscriptionInfo> all = outbox.control.subscriptions();
            if (json) {
                call.out.println(Json.write(all));
            } else if (all.isEmpty()) {
                call.err.println("No subscription has recorded itself.");
            } else {
                all.forEach(subscription -> print(call.out, subscription));
            }
            return ExitCode.OK;
        }
    }

    static @Nullable Object[] row(SubscriptionInfo subscription) {
        return Terminal.row(
                subscription.name(),
                subscription.state(),
                subscription.instances().size(),
                subscription.queue(),
                ladder(subscription),
                subscription.leftQueues().size() + subscription.leftBindings().size());
    }

    static String describe(Pause pause) {
        String reason = pause.reason();
        return "paused by " + Printable.quote(pause.who()) + " since " + seconds(pause.since())
                + (reason == null ? "" : ": " + Printable.line(reason));
    }

    static List<String> describe(List<QueueInfo> queues, List<BindingInfo> bindings) {
        return Stream.concat(
                        queues.stream().map(queue -> "queue " + Printable.quote(queue.name())),
                        bindings.stream()
                                .map(binding -> "binding of " + Printable.quote(binding.queue()) + " to "
                                        + Printable.quote(binding.exchange()) + " by "
                                        + (binding.arguments().isEmpty()
                                                ? Printable.quote(binding.key())
                                                : "headers "
                                                        + Printable.line(binding.arguments()
                                                                .toString()))))
                .toList();
    }

    private static void print(PrintWriter out, SubscriptionInfo subscription) {
        Pause pause = subscription.pause();
        Terminal.field(out, "subscription", subscription.name() + (subscription.ordered() ? " (ordered)" : ""));
        Terminal.field(out, "state", pause == null ? subscription.state() : describe(pause));
        Terminal.field(out, "ladder", ladder(subscription));
        for (InstanceInfo instance : subscription.instances()) {
            Instant open = instance.breakerOpenSince();
            Terminal.field(
                    out,
                    "instance",
                    instance.host() + " since " + seconds(instance.startedAt())
                            + (open == null ? "" : ", circuit breaker open since " + seconds(open)));
        }
        describe(subscription.queues(), subscription.bindings()).forEach(part -> Terminal.field(out, "in use", part));
        describe(subscription.leftQueues(), subscription.leftBindings())
                .forEach(part -> Terminal.field(out, "left behind", part));
        out.println();
    }

    private static String ladder(SubscriptionInfo subscription) {
        return subscription.retryDelays().stream().map(Parse::text).collect(Collectors.joining(","));
    }

    private static Instant seconds(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS);
    }
}
