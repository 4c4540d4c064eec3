package io.rabbitoutbox.sidecar.cli.options;

import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.sidecar.text.Terminal;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The options of the commands that list, and their output. */
public final class ListOptions {
    private static final int MAX_LIMIT = 5000;

    @Option(names = "--limit", paramLabel = "N", description = "How many to show, up to " + MAX_LIMIT + " (50).")
    public int limit = 50;

    @Option(names = "--json", description = "Print a JSON array.")
    public boolean json;

    private final String whenEmpty;

    public ListOptions() {
        this("No messages.");
    }

    public ListOptions(String whenEmpty) {
        this.whenEmpty = whenEmpty;
    }

    /** Reads one more than the limit, so that it can say when the list is not whole. */
    public <T> int print(
            Invocation call,
            IntFunction<List<T>> read,
            List<String> titles,
            Function<T, @Nullable Object[]> cells,
            Function<T, String> howToGoOn) {
        if (limit < 1 || limit > MAX_LIMIT) {
            throw new IllegalArgumentException("--limit must be from 1 to " + MAX_LIMIT + ".");
        }
        List<T> found = read.apply(limit + 1);
        List<T> shown = found.subList(0, Math.min(limit, found.size()));
        if (json) {
            call.out.println(Json.write(shown));
        } else if (shown.isEmpty()) {
            call.err.println(whenEmpty);
        } else {
            Terminal.table(call.out, titles, shown, cells);
        }
        if (found.size() > limit) {
            call.err.println("There are more: " + howToGoOn.apply(shown.get(limit - 1)) + ".");
        }
        return ExitCode.OK;
    }
}
