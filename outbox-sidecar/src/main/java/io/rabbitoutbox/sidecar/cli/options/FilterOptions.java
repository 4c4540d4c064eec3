package io.rabbitoutbox.sidecar.cli.options;

import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.sidecar.status.Condition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The options that choose parked messages. A message must meet all that are given. */
public final class FilterOptions {
    @Parameters(paramLabel = "ID", description = "Row numbers, as parked list shows them.")
    public List<Long> ids = new ArrayList<>();

    @Option(names = "--all", description = "Every parked message.")
    boolean all;

    private final Map<Condition, OptionSpec> options = new LinkedHashMap<>();

    @Spec
    void addConditions(CommandSpec command) {
        for (Condition condition : Condition.ALL) {
            OptionSpec option = Invocation.option(condition.flag(), condition.label(), condition.help())
                    .build();
            options.put(condition, option);
            command.addOption(option);
        }
    }

    public ParkedFilter filter() {
        ParkedFilter filter = ids.isEmpty()
                ? ParkedFilter.all()
                : ParkedFilter.ids(ids.stream().mapToLong(id -> id).toArray());
        for (Map.Entry<Condition, OptionSpec> option : options.entrySet()) {
            String text = option.getValue().getValue();
            if (text != null && text.isBlank() && option.getKey().name().equals("error")) {
                // An unset shell variable leads to this.
                throw new IllegalArgumentException(
                        "--error is empty, which would match every message. For that, use --all.");
            }
            filter = text == null ? filter : option.getKey().add().apply(filter, text);
        }
        if (all && !filter.equals(ParkedFilter.all())) {
            throw new IllegalArgumentException("Give either --all or a filter, not both.");
        }
        return filter;
    }

    /** The filter for a replay or a discard, which must not take every message by default. */
    public ParkedFilter requiredFilter() {
        ParkedFilter filter = filter();
        if (!all && filter.equals(ParkedFilter.all())) {
            throw new IllegalArgumentException(
                    "Say which messages: give their ids, a filter such as --cause, or --all.");
        }
        return filter;
    }
}
