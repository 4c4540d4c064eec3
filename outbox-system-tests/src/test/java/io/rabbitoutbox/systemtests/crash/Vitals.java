package io.rabbitoutbox.systemtests.crash;

import com.sun.management.UnixOperatingSystemMXBean;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.rabbitoutbox.Health;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.function.Supplier;

/**
 * What a process reports about itself, a few times a second.
 *
 * @param descriptors its connections and a fixed number of open jars
 * @param heapBytes in use after the last full collection
 * @param duplicates the deliveries that its inbox has dropped so far
 * @param problems those of its relay or subscriptions
 */
record Vitals(
        long uptimeMillis, int threads, long descriptors, long heapBytes, long duplicates, List<String> problems) {
    private static final long PERIOD_MILLIS = 250;
    private static final int REPORTS_PER_COLLECTION = 20;

    static void reportForEver(Journal<Vitals> journal, MeterRegistry meters, List<Supplier<Health>> parts)
            throws InterruptedException {
        var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long heapBytes = 0;
        for (long report = 0; ; report++) {
            if (report % REPORTS_PER_COLLECTION == 0) {
                System.gc();
                heapBytes =
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
            }
            journal.append(new Vitals(
                    ManagementFactory.getRuntimeMXBean().getUptime(),
                    ManagementFactory.getThreadMXBean().getThreadCount(),
                    system.getOpenFileDescriptorCount(),
                    heapBytes,
                    (long) meters.find("outbox.duplicate").counters().stream()
                            .mapToDouble(Counter::count)
                            .sum(),
                    parts.stream()
                            .flatMap(part -> part.get().problems().stream())
                            .toList()));
            Thread.sleep(PERIOD_MILLIS);
        }
    }
}
