package io.rabbitoutbox.observe;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.store.StorePorts;
import java.util.Locale;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Creates the library's meters. Their tags come from configuration alone, so their number is bounded. */
public final class Meters {
    private static final String PREFIX = "outbox.";

    private final MeterRegistry registry;
    private final Tags tags;

    public Meters(StorePorts store) {
        this(store.meters(), Tags.of("outbox", store.name()));
    }

    private Meters(MeterRegistry registry, Tags tags) {
        this.registry = registry;
        this.tags = tags;
    }

    public Meters tagged(String key, String value) {
        return new Meters(registry, tags.and(key, value));
    }

    public Counter counter(String name) {
        return Counter.builder(PREFIX + name).tags(tags).register(registry);
    }

    public Timer timer(String name) {
        return Timer.builder(PREFIX + name).tags(tags).register(registry);
    }

    /** The counter of parked messages. The subscription is empty for what a relay parks. */
    public Counter parked(String subscription, ParkCause cause) {
        return tagged("subscription", subscription)
                .tagged("cause", cause.name().toLowerCase(Locale.ROOT))
                .counter("parked");
    }

    /** Registers a gauge, unless a twin has it, and returns what removes it again. */
    public Runnable gauge(String name, @Nullable String unit, Supplier<Number> value) {
        Gauge gauge =
                Gauge.builder(PREFIX + name, value).tags(tags).baseUnit(unit).register(registry);
        return () -> registry.remove(gauge);
    }
}
