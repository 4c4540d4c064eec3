package io.rabbitoutbox.benchmarks;

import java.util.Locale;

/** Who is timed. Each has a JVM of its own for each database. */
enum Contender {
    OUTBOX("Rabbit Outbox", "", "OurProducer", "OurListener"),
    SIDECAR("Rabbit Outbox sidecar", "", "SidecarProducer", ""),
    SQL("SQL by hand", "", "SqlProducer", ""),
    BROKER("The broker alone", "", "BrokerAlone", ""),
    SPRING_JPA("Rabbit Outbox with JPA", "peers/spring", "SpringJpa", "SpringJpaListener"),
    SPRING_AMQP("Spring AMQP", "peers/spring", "", "SpringAmqp"),
    NAMASTACK("Namastack", "peers/namastack", "Namastack", ""),
    GRUELBOX("gruelbox", "peers/gruelbox", "Gruelbox", ""),
    MODULITH("Spring Modulith", "peers/modulith", "Modulith", ""),
    DEBEZIUM("Debezium", "peers/debezium", "Debezium", "");

    final String title;
    /** The folder with its class path, under that of the benchmarks. */
    final String module;

    private final String producer;
    private final String listener;

    Contender(String title, String module, String producer, String listener) {
        this.title = title;
        this.module = module;
        this.producer = producer;
        this.listener = listener;
    }

    String adapterFor(String workload) {
        return workload.equals("consume") ? listener : producer;
    }

    /** Ours must make do with little, unless the database lives in its heap. A peer gets plenty. */
    String heapOn(String database) {
        return (module.isEmpty() || this == SPRING_JPA) && !database.equals("h2") ? "128m" : "2g";
    }

    static Contender withId(String id) {
        return valueOf(id.toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
