package io.rabbitoutbox.relay;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.consume.Collector;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Inspector;
import io.rabbitoutbox.spi.RabbitPorts;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.StorePorts;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Parks what is captured by exchanges that a relay publishes to but does not declare, such as those of subscriptions.
 * It consumes a capture queue only while that has messages and no other consumer.
 */
final class UndeclaredCaptures {
    private static final int MAX_EXCHANGES = 1000;
    private static final Duration PERIOD = Duration.ofSeconds(2);

    /** The broker logs each question about a queue that it lacks, so that one is repeated ever more rarely. */
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

    private final String name;
    private final StorePorts store;
    private final BrokerPorts broker;
    private final Optional<Inspector> inspector;
    private final Set<String> declared;
    private final Map<String, Watch> watches = new ConcurrentHashMap<>();
    private final Loop loop;

    UndeclaredCaptures(String name, StorePorts store, BrokerPorts broker, Set<String> declared, boolean enabled) {
        this.name = name;
        this.store = store;
        this.broker = broker;
        this.declared = declared;
        this.inspector =
                enabled && broker instanceof RabbitPorts rabbit ? Optional.of(rabbit.inspector()) : Optional.empty();
        this.loop = new Loop(name, this::step);
    }

    Loop loop() {
        return loop;
    }

    /** Called for each confirm, on the broker's thread. */
    void published(String exchange) {
        if (!exchange.isEmpty()
                && !watches.containsKey(exchange)
                && !declared.contains(exchange)
                && watches.size() < MAX_EXCHANGES) {
            watches.putIfAbsent(exchange, new Watch(exchange));
            loop.wake();
        }
    }

    void close(Deadline deadline) {
        loop.stop(deadline);
        watches.values().forEach(watch -> watch.stopCollecting(deadline));
    }

    private long step() {
        inspector.ifPresent(asked -> watches.values().forEach(watch -> watch.check(asked)));
        return PERIOD.toNanos();
    }

    private final class Watch {
        private final String exchange;
        private Duration pause = PERIOD;
        private Deadline checkAt = Deadline.after(Duration.ZERO);
        private volatile @Nullable Collector collector;

        Watch(String exchange) {
            this.exchange = exchange;
        }

        void check(Inspector asked) {
            if (!checkAt.hasPassed()) {
                return;
            }
            List<Inspector.Depth> depths = depths(asked);
            pause = depths.isEmpty() ? Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE)) : PERIOD;
            checkAt = Deadline.after(depths.isEmpty() ? pause : Duration.ZERO);
            if (depths.stream().allMatch(depth -> depth.messages() == 0)) {
                stopCollecting(Deadline.after(PERIOD));
            } else if (collector == null && depths.stream().allMatch(depth -> depth.consumers() == 0)) {
                List<Source> sources = List.of(
                        new Source(Source.Kind.CAPTURE, exchange), new Source(Source.Kind.CAPTURE_DEAD, exchange));
                Collector started = new Collector(name, store, broker, sources, Relay::captured, () -> true, () -> {});
                started.loop().start();
                collector = started;
            }
        }

        void stopCollecting(Deadline deadline) {
            Collector running = collector;
            collector = null;
            if (running != null) {
                running.close(deadline);
            }
        }

        /** Those of the capture queue and its dead queue, or none if the exchange has none that this login may see. */
        private List<Inspector.Depth> depths(Inspector asked) {
            try {
                return asked.ofExchange(exchange, List.of()).stream()
                        .map(queue -> asked.depth(queue.name()))
                        .takeWhile(Optional::isPresent)
                        .flatMap(Optional::stream)
                        .toList();
            } catch (SetupException e) {
                return List.of();
            }
        }
    }
}
