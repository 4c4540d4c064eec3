package io.rabbitoutbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code scripts/benchmark}: warms each JVM once, then runs every case once in each round. */
@Command(
        name = "scripts/benchmark",
        sortOptions = false,
        usageHelpWidth = 110,
        description = "Times Rabbit Outbox on servers that it starts itself. Exits with 1 if a run fails its checks.")
final class Benchmark implements Callable<Integer> {
    private static final int LEAST_SIZE = 1000;
    private static final double CALM_STOLEN = 0.05;
    private static final double WIDE_WARM_UP_SCALE = 0.5;
    private static final Set<String> NEED_NO_WARMTH = Set.of("idle", "quiet", "report");
    private static final double WARM_UP_RUN_SECONDS = 1.5;

    @Option(names = "--suite", paramLabel = "NAME", description = "headline, which is the default, peers or wide.")
    private Suite suite = Suite.HEADLINE;

    @Option(names = "--contenders", split = ",", paramLabel = "NAME", description = "Only these; see --list.")
    private List<String> contenders = new ArrayList<>();

    @Option(names = "--workloads", split = ",", paramLabel = "NAME", description = "Only these.")
    private List<String> workloads = new ArrayList<>();

    @Option(
            names = "--databases",
            split = ",",
            paramLabel = "NAME",
            description = "Only these: postgres, mariadb, mysql, h2.")
    private List<String> databases = new ArrayList<>();

    @Option(names = "--cases", paramLabel = "REGEX", description = "Only those whose whole name matches.")
    private Pattern names = Pattern.compile(".*");

    @Option(
            names = "--beside",
            paramLabel = "FOLDER",
            description =
                    "Also run the library's cases from another checkout, whose benchmarks are built; may be repeated.")
    private List<Path> checkouts = new ArrayList<>();

    @Option(names = "--list", description = "Print the cases, named workload/contender/variant, and run none.")
    private boolean list;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "For each workload of a JVM, up to three; ${DEFAULT-VALUE} by default.")
    private int warmUp = 25;

    @Option(names = "--rounds", paramLabel = "N", description = "${DEFAULT-VALUE} by default.")
    private int rounds = 3;

    @Option(
            names = "--attempts",
            paramLabel = "N",
            description =
                    "For a run that lost over 5%% of the processor to the host; the calmest counts. ${DEFAULT-VALUE} by default.")
    private int attempts = 2;

    @Option(
            names = "--seconds",
            paramLabel = "SECONDS",
            description =
                    "Size each run to last this long, by its last rate; 8 for headline and 3 for peers by default.")
    private double seconds;

    @Option(names = "--size", paramLabel = "MESSAGES", description = "Use this size instead.")
    private int size;

    @Option(
            names = "--scale",
            split = ",",
            paramLabel = "FACTOR",
            description = "Run the wide suite at these multiples of its sizes; 1 by default.")
    private List<Integer> scales = List.of(1);

    @Option(
            names = "--jvm",
            paramLabel = "OPTION",
            description = "For the contenders' JVMs; may be repeated. {} becomes the JVM's name.")
    private List<String> jvmOptions = new ArrayList<>();

    @Option(names = "--statements", description = "After each run on PostgreSQL, print its costliest statements.")
    private boolean statements;

    @Option(names = "--help", usageHelp = true, description = "Print this.")
    boolean help;

    private final Map<String, Jvm> jvms = new LinkedHashMap<>();
    private final Map<Case, Double> lastRates = new HashMap<>();

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Benchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        List<Case> cases = suite.cases(scales).stream()
                .filter(this::isChosen)
                .flatMap(this::withOtherCheckouts)
                .toList();
        if (cases.isEmpty()) {
            System.err.println("No case matches; --list prints them all.");
            return 2;
        }
        if (list) {
            cases.forEach(each -> System.out.println(each.name()));
            return 0;
        }
        Results results = new Results(cases);
        try (Stage stage = new Stage(statements)) {
            try {
                for (List<Case> ofOneJvm : cases.stream()
                        .collect(Collectors.groupingBy(Case::jvm, LinkedHashMap::new, Collectors.toList()))
                        .values()) {
                    warm(stage, ofOneJvm, results);
                }
                for (int round = 1; round <= rounds; round++) {
                    for (Case each : cases) {
                        time(stage, each, round, results);
                    }
                }
            } finally {
                for (Jvm jvm : jvms.values()) {
                    jvm.close();
                }
            }
        }
        Path folder = Files.createDirectories(Jvm.ROOT.resolve("outbox-benchmarks/target/results"));
        Files.writeString(folder.resolve(suite.id() + ".csv"), results.csv());
        Files.writeString(folder.resolve(suite.id() + ".md"), results.markdown());
        if (suite == Suite.HEADLINE) {
            Files.writeString(folder.resolve("headline.svg"), Chart.of(cases, results));
        }
        System.out.writeBytes(results.markdown().getBytes(UTF_8));
        System.err.println("The table and the raw figures are in " + folder);
        return cases.stream().anyMatch(results::hasFailed) ? 1 : 0;
    }

    private Stream<Case> withOtherCheckouts(Case each) {
        return each.contender() == Contender.OUTBOX
                ? Stream.concat(Stream.of(each), checkouts.stream().map(each::from))
                : Stream.of(each);
    }

    private boolean isChosen(Case each) {
        return (contenders.isEmpty() || contenders.contains(each.contender().id()))
                && (workloads.isEmpty() || workloads.contains(each.workload()))
                && (databases.isEmpty() || databases.contains(each.database()))
                && names.matcher(each.name()).matches();
    }

    /** Goes through the cases of one JVM in short runs, at least once and until the time is up. */
    private void warm(Stage stage, List<Case> cases, Results results) throws IOException, SQLException {
        System.err.println("Warming " + cases.get(0).jvm());
        long workloads = cases.stream().map(Case::workload).distinct().count();
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(warmUp) * Math.min(3, workloads);
        List<Case> active = cases.stream()
                .filter(each -> !NEED_NO_WARMTH.contains(each.workload()))
                // The sizes of one case warm the same code.
                .filter(each -> each.settings().number("scale", 1) == scales.get(0))
                .toList();
        for (int i = 0;
                !active.stream().allMatch(results::hasFailed) && (i < active.size() || System.nanoTime() < end);
                i++) {
            Case each = active.get(i % active.size());
            run(stage, each, sized(each, true), results);
        }
    }

    private void time(Stage stage, Case each, int round, Results results) throws IOException, SQLException {
        Settings settings = sized(each, false);
        int messages = settings.number("size", 0);
        Optional<Settings> calmest = run(stage, each, settings, results);
        for (int attempt = 1; attempt < attempts && stolen(calmest) > CALM_STOLEN; attempt++) {
            Optional<Settings> again = run(stage, each, settings, results);
            calmest = stolen(again) < stolen(calmest) ? again : calmest;
        }
        calmest.ifPresent(result -> {
            results.add(each, round, messages, result);
            System.err.printf(
                    "Round %d: %s size=%d %s%n",
                    round, each.name(), messages, result.line().replaceAll("(\\.\\d\\d)\\d+", "$1"));
        });
    }

    private static double stolen(Optional<Settings> result) {
        return result.map(figures -> Double.valueOf(figures.text(Stopwatch.STOLEN, "0")))
                .orElse(0.0);
    }

    private Settings sized(Case each, boolean warming) {
        Settings settings = each.settings().with("warmUp", warming);
        if (suite != Suite.WIDE) {
            return settings.with("size", sizeByTime(each, warming));
        }
        double messages = settings.number("size", 0) * (warming ? WIDE_WARM_UP_SCALE : settings.number("scale", 1));
        double rows = settings.number("rows", 0) * (warming ? 0.01 : 1);
        return settings.with("size", (int) Math.ceil(messages)).with("rows", (int) Math.ceil(rows));
    }

    private int sizeByTime(Case each, boolean warming) {
        double length = warming ? WARM_UP_RUN_SECONDS : seconds > 0 ? seconds : suite.seconds;
        // A fast contender would finish a small first run within one batch, and a 99th percentile needs many samples.
        int least = each.settings().number("least", LEAST_SIZE);
        if (each.workload().equals("latency")) {
            double paced = Producing.PACED_PER_SECOND * length;
            return (int) (warming ? paced / 2 : Math.max(least, paced));
        }
        int given = each.settings().number("size", size);
        Double rate = lastRates.get(each);
        return given > 0 ? given : rate == null ? least : (int) Math.max(least, rate * length);
    }

    private Optional<Settings> run(Stage stage, Case each, Settings settings, Results results)
            throws IOException, SQLException {
        if (results.hasFailed(each)) {
            return Optional.empty();
        }
        Jvm jvm = jvms.get(each.jvm());
        if (jvm == null) {
            jvm = new Jvm(
                    each.checkout().resolve("outbox-benchmarks").resolve(each.contender().module),
                    each.contender().heapOn(each.database()),
                    jvmOptions.stream()
                            .map(option -> option.replace("{}", each.jvm()))
                            .toList());
            jvms.put(each.jvm(), jvm);
        }
        Optional<Settings> result = stage.run(each, settings, jvm);
        if (result.isEmpty()) {
            System.err.println("FAILED: " + each.name());
            results.fail(each);
        }
        result.map(figures -> figures.values().get("messages/s"))
                .ifPresent(rate -> lastRates.put(each, Double.valueOf(rate)));
        return result;
    }
}
