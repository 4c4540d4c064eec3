package io.rabbitoutbox.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Times a stretch of a run, and notes whom the processor served in it. */
final class Stopwatch {
    /** The figures for the processor's microseconds for each message. */
    static final List<String> COSTS = List.of("jvm_us", "database_us", "broker_us");

    /** The figure for the share of the processor's time that a virtual machine's host kept from it. */
    static final String STOLEN = "stolen";

    private static final Path KERNEL_TIMES = Path.of("/proc/stat");
    private static final int STEAL_COLUMN = 7;

    private final Map<ProcessHandle, Long> nanosBefore = new HashMap<>();
    private final long[] ticksBefore;
    private final long started;

    Stopwatch() throws IOException {
        processes().forEach(process -> nanosBefore.put(process, nanosUsed(process)));
        ticksBefore = ticks();
        started = System.nanoTime();
    }

    Settings rate(long messages) throws IOException {
        double rate = messages * 1e9 / (System.nanoTime() - started);
        return costs(messages).with("messages/s", rate);
    }

    Settings costs(long messages) throws IOException {
        long[] ticks = ticks();
        long all = Arrays.stream(ticks).sum() - Arrays.stream(ticksBefore).sum();
        Settings costs = Settings.parse(
                STOLEN + "=" + (ticks[STEAL_COLUMN] - ticksBefore[STEAL_COLUMN]) / (double) Math.max(1, all));
        Map<String, Long> nanos = processes()
                .collect(Collectors.groupingBy(
                        Stopwatch::costOf,
                        Collectors.summingLong(
                                process -> Math.max(0, nanosUsed(process) - nanosBefore.getOrDefault(process, 0L)))));
        for (String cost : COSTS) {
            costs = costs.with(cost, nanos.getOrDefault(cost, 0L) / 1e3 / messages);
        }
        return costs;
    }

    /** The harness has started the servers and all contenders. */
    private static Stream<ProcessHandle> processes() {
        return ProcessHandle.current().parent().orElseThrow().descendants();
    }

    private static String costOf(ProcessHandle process) {
        String program = process.info().command().orElse("");
        if (program.endsWith("postgres") || program.endsWith("mariadbd") || program.endsWith("mysqld")) {
            return "database_us";
        } else if (program.endsWith("beam.smp")) {
            return "broker_us";
        }
        ProcessHandle self = ProcessHandle.current();
        return process.equals(self) || process.parent().equals(Optional.of(self)) ? "jvm_us" : "";
    }

    private static long nanosUsed(ProcessHandle process) {
        return process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
    }

    private static long[] ticks() throws IOException {
        return Stream.of(Files.readAllLines(KERNEL_TIMES).get(0).split(" +", -1))
                .skip(1)
                .limit(STEAL_COLUMN + 1)
                .mapToLong(Long::parseLong)
                .toArray();
    }
}
