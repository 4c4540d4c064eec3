package io.rabbitoutbox.benchmarks;

import static io.rabbitoutbox.benchmarks.Contender.BROKER;
import static io.rabbitoutbox.benchmarks.Contender.DEBEZIUM;
import static io.rabbitoutbox.benchmarks.Contender.GRUELBOX;
import static io.rabbitoutbox.benchmarks.Contender.MODULITH;
import static io.rabbitoutbox.benchmarks.Contender.NAMASTACK;
import static io.rabbitoutbox.benchmarks.Contender.OUTBOX;
import static io.rabbitoutbox.benchmarks.Contender.SIDECAR;
import static io.rabbitoutbox.benchmarks.Contender.SPRING_AMQP;
import static io.rabbitoutbox.benchmarks.Contender.SPRING_JPA;
import static io.rabbitoutbox.benchmarks.Contender.SQL;

import java.util.ArrayList;
import java.util.List;

/** The suite that sets Rabbit Outbox beside its peers and its limits. */
final class Comparison {
    private static final String MARIADB = "database=mariadb";
    private static final String DISTANT = "roundTripMillis=2";
    private static final String FAST = " least=20000";

    private Comparison() {}

    static List<Case> cases() {
        List<Case> cases = new ArrayList<>();
        cases.addAll(withPeers("drain"));
        cases.add(Case.of("drain", BROKER, "", "drain/outbox", FAST));
        cases.add(Case.of("drain", OUTBOX, "keep-sent", "drain/outbox", "keepSent=true" + FAST));
        cases.add(Case.of(
                "drain", OUTBOX, "keep-sent-mariadb", "drain/outbox/mariadb", "keepSent=true " + MARIADB + FAST));
        cases.add(Case.of("drain", OUTBOX, "one-key", "drain/debezium/one-key", "keys=one"));
        cases.add(Case.of("drain", OUTBOX, "one-key-relaxed", "drain/outbox", "keys=one relaxedOrder=true" + FAST));
        cases.add(Case.of("drain", DEBEZIUM, "one-key", "drain/outbox/one-key-relaxed", "keys=one" + FAST));
        cases.addAll(withPeers("sustained"));
        cases.add(Case.of("sustained", DEBEZIUM, "poll-100ms", "sustained/outbox", "pollMillis=100"));
        cases.add(Case.of("sustained", SIDECAR, "", "sustained/outbox", ""));
        cases.addAll(withPeers("latency"));
        cases.addAll(List.of(
                Case.of("latency", OUTBOX, "jdbi", "latency/outbox", "api=jdbi"),
                Case.of("latency", SIDECAR, "", "latency/debezium", ""),
                Case.of("idle", SIDECAR, "", "", "size=3"),
                Case.of("write", OUTBOX, "", "write/sql", ""),
                Case.of("write", SQL, "", "", ""),
                Case.of("write", OUTBOX, "mariadb", "write/sql/mariadb", MARIADB),
                Case.of("write", SQL, "mariadb", "", MARIADB),
                Case.of("consume", OUTBOX, "", "consume/spring-amqp", ""),
                Case.of("consume", OUTBOX, "concurrency-8", "consume/spring-amqp", "concurrency=8"),
                Case.of("consume", SPRING_AMQP, "", "", ""),
                Case.of("consume", OUTBOX, "shared", "consume/spring-amqp", "shared=true concurrency=8"),
                Case.of("consume", SPRING_AMQP, "2ms", "", DISTANT),
                Case.of("consume", OUTBOX, "2ms", "consume/spring-amqp/2ms", "concurrency=8 " + DISTANT),
                Case.of(
                        "consume",
                        OUTBOX,
                        "shared-2ms",
                        "consume/spring-amqp/2ms",
                        "shared=true concurrency=8 " + DISTANT),
                Case.of("consume", SPRING_AMQP, "jpa", "", "jpa=true"),
                Case.of("consume", SPRING_JPA, "", "consume/spring-amqp/jpa", "concurrency=8"),
                Case.of("consume", SPRING_JPA, "shared", "consume/spring-amqp/jpa", "shared=true concurrency=8"),
                Case.of("consume", OUTBOX, "batch", "consume/spring-amqp", "batch=true" + FAST),
                Case.of("consume", OUTBOX, "mariadb", "consume/outbox", MARIADB),
                Case.of("consume", OUTBOX, "batch-mariadb", "consume/outbox/batch", "batch=true " + MARIADB + FAST)));
        return cases;
    }

    private static List<Case> withPeers(String workload) {
        String ours = workload + "/outbox";
        String size = workload.equals("drain") ? FAST : "";
        return List.of(
                Case.of(workload, OUTBOX, "", "", size),
                Case.of(workload, OUTBOX, "mariadb", ours, MARIADB + size),
                // It reads key by key, so a backlog of one message a key would show it at its worst.
                Case.of(workload, NAMASTACK, "", ours, workload.equals("drain") ? "least=10000" : ""),
                Case.of(workload, GRUELBOX, "", ours, "unordered=true"),
                Case.of(workload, MODULITH, "", ours, "unordered=true"),
                Case.of(workload, DEBEZIUM, "", ours, size));
    }
}
