package io.rabbitoutbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** A contender's JVM. Each line of its input describes a run, which it answers with one marked line. */
final class Child {
    static final String ANSWER = "answer ";

    private Child() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        int status = 0;
        try {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                System.out.println(ANSWER + run(Settings.parse(line)).line());
            }
        } catch (Throwable e) {
            // What a failed run left running would disturb the next, so the JVM ends.
            e.printStackTrace(System.err);
            status = 1;
        }
        System.exit(status);
    }

    private static Settings run(Settings settings) throws Exception {
        try (Rig rig = new Rig(settings);
                Padding padding = new Padding(rig)) {
            return switch (settings.text("workload")) {
                case "consume" -> consume(rig, padding);
                case "collect" -> Chores.collect(rig);
                case "replay" -> Chores.replay(rig);
                case "discard" -> Chores.discard(rig);
                case "resend" -> Chores.resend(rig);
                case "lookup" -> Chores.lookUp(rig);
                case "start" -> Starts.time(rig);
                case "purge" -> Chores.purge(rig, padding);
                case "report" -> Reports.time(rig, padding);
                default -> produce(rig, padding);
            };
        }
    }

    private static Settings produce(Rig rig, Padding padding) throws Exception {
        try (Producer producer = rig.contender(Producer.class)) {
            padding.addOlder();
            Producing producing = new Producing(rig, producer);
            return switch (rig.settings.text("workload")) {
                case "drain" -> producing.drain(padding);
                case "sustained" -> producing.sustained();
                case "write" -> producing.writersAlone();
                case "latency" -> producing.latency();
                case "quiet" -> producing.afterQuiet();
                case "idle" -> producing.idle();
                default -> throw new IllegalArgumentException(rig.settings.text("workload"));
            };
        }
    }

    /** A filled queue, from the first handled message until every business row is committed. */
    private static Settings consume(Rig rig, Padding padding) throws Exception {
        try (Listener listener = rig.contender(Listener.class)) {
            padding.addOlder();
            Pipeline.fill(rig, listener.queue());
            Ledger ledger = new Ledger(rig.events, rig.size, rig.settings.is("ordered"));
            listener.start(ledger::note);
            Settings result = Progress.rate(
                    "messages handled",
                    rig,
                    ledger::distinct,
                    () -> rig.number("SELECT count(*) FROM orders") == rig.size);
            return result.with("duplicates", ledger.verify());
        }
    }
}
