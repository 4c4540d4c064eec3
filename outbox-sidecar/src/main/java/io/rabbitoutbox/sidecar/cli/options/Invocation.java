package io.rabbitoutbox.sidecar.cli.options;

import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.config.SettingReader;
import io.rabbitoutbox.sidecar.config.Settings;
import io.rabbitoutbox.sidecar.status.Connections;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** What every command gets: the configuration, and where to write. Results go to out; remarks and progress to err. */
public final class Invocation {
    private static final String CONFIG = "--config";
    private static final String OUTBOX = "--outbox";

    public final PrintWriter out;
    public final PrintWriter err;
    private final ParseResult parsed;
    private final Map<String, String> environment;

    public Invocation(CommandLine command, Map<String, String> environment) {
        this.out = command.getOut();
        this.err = command.getErr();
        this.parsed = command.getParseResult();
        this.environment = environment;
    }

    /** Every command takes every setting, but one list of them in the help is enough. */
    public static void addOptions(CommandSpec command, boolean listed) {
        command.addOption(
                option(CONFIG, "FILE", "The YAML file (or OUTBOX_CONFIG).").build());
        command.addOption(
                option(OUTBOX, "NAME", "Only this one of the file's outboxes.").build());
        for (SettingReader.Key key : Settings.KEYS) {
            OptionSpec.Builder option =
                    option(key.flag(), key.label(), key.help()).hidden(!listed);
            if (key.label().equals(Settings.SWITCH)) {
                option.arity("0..1").fallbackValue("true");
            }
            if (!key.label().isEmpty()) {
                command.addOption(option.build());
            }
        }
        command.usageMessage()
                .footer(
                        "",
                        listed
                                ? "Each setting is also a variable, as OUTBOX_JDBC_URL is for --jdbc-url, and a key of the file, as jdbc.url."
                                : "The settings, such as --jdbc-url and OUTBOX_JDBC_URL, are listed by run --help.");
    }

    public Config config(Config.Need need) {
        Map<String, String> flags = new HashMap<>();
        Settings.KEYS.forEach(key -> given(key.flag()).ifPresent(value -> flags.put(key.name(), value)));
        return Config.load(given(CONFIG).map(Path::of).orElse(null), flags, environment, need);
    }

    /** All outboxes, or the chosen one. */
    public List<OutboxConfig> outboxes(Config config) {
        List<OutboxConfig> chosen = config.outboxes.stream()
                .filter(outbox -> given(OUTBOX).map(outbox.name::equals).orElse(true))
                .toList();
        if (chosen.isEmpty()) {
            throw chooseFrom(config);
        }
        return chosen;
    }

    /** The outbox of a command that works on one. */
    public Connections connect() {
        Config config = config(Config.Need.DATABASE);
        List<OutboxConfig> chosen = outboxes(config);
        if (chosen.size() > 1) {
            throw chooseFrom(config);
        }
        return new Connections(chosen.get(0));
    }

    private Optional<String> given(String flag) {
        return Optional.ofNullable(parsed.matchedOption(flag)).map(OptionSpec::getValue);
    }

    private static IllegalArgumentException chooseFrom(Config config) {
        return new IllegalArgumentException("Choose an outbox with --outbox: "
                + config.outboxes.stream().map(outbox -> outbox.name).collect(Collectors.joining(", ")));
    }

    public static OptionSpec.Builder option(String flag, String label, String help) {
        return OptionSpec.builder(flag).type(String.class).paramLabel(label).description(help);
    }
}
