package io.rabbitoutbox.benchmarks;

import java.util.Locale;

/** Who is timed. Each has a JVM of its own for each database. */
enum Contender {
    OUTBOX("", "OurProducer", "OurListener"),
    SIDECAR("", "SqlProducer", ""),
    SQL("", "SqlProducer", ""),
    BROKER("", "BrokerAlone", "");

    /** The folder with its class path, under that of the benchmarks. */
    final String module;

    private final String producer;
    private final String listener;

    Contender(String module, String producer, String listener) {
        this.module = module;
        this.producer = producer;
        this.listener = listener;
    }

    String adapterFor(String workload) {
        return workload.equals("consume") ? listener : producer;
    }

    /** Ours must make do with little. A peer gets plenty. */
    String heap() {
        return module.isEmpty() ? "128m" : "1g";
    }

    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
