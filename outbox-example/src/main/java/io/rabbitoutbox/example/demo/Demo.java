package io.rabbitoutbox.example.demo;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command behind {@code scripts/demo}. */
@Command(
        name = "scripts/demo",
        description = "Takes orders through an order service, RabbitMQ and a stock service, and checks their books.",
        footer = {
            "",
            "OUTBOX_AMQP_URI names the broker; without it, the script starts one.",
            "OUTBOX_JDBC_USER and OUTBOX_JDBC_PASSWORD give the PostgreSQL login."
        },
        sortOptions = false)
public final class Demo implements Callable<Integer> {
    /** The script builds the jar and says where it is. */
    private static final Path SIDECAR =
            Path.of(System.getProperty("sidecar", "outbox-sidecar/target/outbox-sidecar.jar"));

    @Option(names = "--orders", paramLabel = "N", description = "How many orders to place; 1000 by default.")
    private int orders = 1000;

    @Option(
            names = "--jdbc-url",
            paramLabel = "URL",
            description = "Use two new schemas in this PostgreSQL database, not H2. Also read from OUTBOX_JDBC_URL.")
    private @Nullable String jdbcUrl;

    @Option(names = "--data", paramLabel = "FOLDER", description = "Put the H2 files in this folder, and keep them.")
    private @Nullable Path data;

    @Option(names = "--keep", description = "Keep the two databases afterwards.")
    private boolean keep;

    @Option(
            names = "--dashboard",
            description = "Then keep placing orders, with the sidecar's dashboard, until Ctrl-C.")
    private boolean dashboard;

    @Option(names = "--verbose", description = "Show the library's log.")
    private boolean verbose;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    @SuppressWarnings("UnusedVariable") // Picocli reads it.
    private boolean help;

    @Spec
    private @Nullable CommandSpec spec;

    private final Map<String, String> environment;
    private final Consumer<Shop> beforeAudit;

    /** Tests pass something that spoils the books before they are read. */
    Demo(Map<String, String> environment, Consumer<Shop> beforeAudit) {
        this.environment = environment;
        this.beforeAudit = beforeAudit;
    }

    /** Exits with 0 if the books balance, 2 for bad arguments, and otherwise 1. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new Demo(System.getenv(), shop -> {})).execute(args));
    }

    @Override
    public Integer call() throws Exception {
        CommandLine command = requireNonNull(spec).commandLine();
        String amqpUri = environment.getOrDefault("OUTBOX_AMQP_URI", "");
        String url = requireNonNullElse(jdbcUrl, data == null ? environment.getOrDefault("OUTBOX_JDBC_URL", "") : "");
        require(
                orders >= Script.STAGED_ORDERS + 2,
                "--orders is " + orders + "; it must be at least " + (Script.STAGED_ORDERS + 2));
        require(url.isEmpty() || url.startsWith("jdbc:postgresql:"), "The JDBC URL must start with jdbc:postgresql:");
        require(url.isEmpty() || data == null, "--data is for H2, so it cannot go with --jdbc-url");
        require(!amqpUri.isEmpty(), "Set OUTBOX_AMQP_URI, or run scripts/demo, which starts a broker");
        if (verbose) {
            System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "info");
        }

        String run = "demo_" + UUID.randomUUID().toString().substring(0, 8) + "_";
        // Resources close in reverse, so Ctrl-C waits until the queues and the databases are gone.
        try (Console console = new Console(command.getOut());
                BrokerCleanup cleanup = new BrokerCleanup(amqpUri, run);
                Databases databases = url.isEmpty()
                        ? Databases.h2(run, data, keep)
                        : Databases.postgres(run, url, environment, keep);
                Shop shop = new Shop(databases, amqpUri, run)) {
            console.say("Placing %,d orders. Each service has its own %s.%n", orders, databases.kind());
            Script script = new Script(shop, console);
            script.play(orders);
            beforeAudit.accept(shop);
            Books books = Books.read(shop);
            books.print(console);
            List<String> faults = books.faults(orders);
            faults.stream().limit(10).forEach(fault -> console.say("  %s", fault));
            console.say(faults.isEmpty() ? "The books balance." : "The books do NOT balance.");
            databases.kept().forEach(location -> console.say("Kept %s", location));
            if (dashboard && faults.isEmpty()) {
                try (Dashboard sidecar = new Dashboard(SIDECAR, databases, amqpUri, run);
                        Incidents incidents = new Incidents(shop, amqpUri, run)) {
                    incidents.stage();
                    console.say("%nThe dashboard is at %s. Orders keep coming until Ctrl-C.", sidecar.url());
                    script.playOn();
                }
            }
            return faults.isEmpty() ? 0 : 1;
        } catch (DemoFailure | OutboxException e) {
            command.getErr().println(e.getMessage());
            return 1;
        }
    }

    private void require(boolean condition, String problem) {
        if (!condition) {
            throw new ParameterException(requireNonNull(spec).commandLine(), problem);
        }
    }
}
