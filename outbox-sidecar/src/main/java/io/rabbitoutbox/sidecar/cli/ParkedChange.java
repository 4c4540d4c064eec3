package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.parking.Replayed;
import io.rabbitoutbox.sidecar.cli.options.ActorOptions;
import io.rabbitoutbox.sidecar.cli.options.FilterOptions;
import io.rabbitoutbox.sidecar.cli.options.Invocation;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Replays, mends or discards. The library does it in small transactions, so a run that is killed is simply run again. */
abstract class ParkedChange implements Action {
    static final String FORCE_HELP = "Also those older than their inbox's retention, which may take effect twice.";

    record Result(long done, long tooOld) {}

    @Command(name = "replay", description = "Send parked messages back to where they failed.")
    static final class Replay extends ParkedChange {
        @Option(names = "--force", description = FORCE_HELP)
        boolean force;

        Replay() {
            super("replayed");
        }

        @Override
        Result change(Parking parking, ParkedFilter filter) {
            Replayed replayed = force ? parking.forceReplay(filter) : parking.replay(filter);
            return new Result(replayed.count(), replayed.tooOld());
        }
    }

    @Command(name = "discard", description = "Delete parked messages for good, and free the keys that they hold.")
    static final class Discard extends ParkedChange {
        Discard() {
            super("discarded");
        }

        @Override
        Result change(Parking parking, ParkedFilter filter) {
            return new Result(parking.discard(filter), 0);
        }
    }

    @Mixin
    FilterOptions selection = new FilterOptions();

    @Mixin
    ActorOptions who = new ActorOptions();

    @Option(names = "--dry-run", description = "Only count the messages that match.")
    boolean dryRun;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    private final String verb;

    ParkedChange(String verb) {
        this.verb = verb;
    }

    abstract Result change(Parking parking, ParkedFilter filter);

    @Override
    public int execute(Invocation call) {
        ParkedFilter filter = selection.requiredFilter();
        try (Connections outbox = call.connect()) {
            long matched = outbox.parking.count(filter);
            Result result = dryRun
                    ? new Result(0, 0)
                    : change(
                            outbox.parking.by(who.actor()).withProgress(new ProgressLines(call.err, matched, verb)),
                            filter);
            if (json) {
                call.out.println(Json.write(new TreeMap<>(
                        Map.of("matched", matched, verb, result.done, "tooOld", result.tooOld, "dryRun", dryRun))));
            } else {
                call.out.println(
                        dryRun
                                ? Terminal.messages(matched) + " would be " + verb + "."
                                : Terminal.messages(result.done) + " " + verb + ".");
            }
            long unmatched = Math.max(0, Set.copyOf(selection.ids).size() - matched);
            if (unmatched > 0) {
                call.err.println(unmatched + " of the ids matched no parked message.");
            }
            if (result.tooOld > 0) {
                call.err.println(
                        "Left parked: " + Terminal.messages(result.tooOld)
                                + " older than the inbox's retention, which could take effect twice. To replay anyway, add --force.");
            }
            return unmatched > 0 || result.tooOld > 0 ? ExitCode.SOFTWARE : ExitCode.OK;
        }
    }
}
