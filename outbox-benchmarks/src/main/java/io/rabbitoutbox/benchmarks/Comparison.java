package io.rabbitoutbox.benchmarks;

import static io.rabbitoutbox.benchmarks.Contender.BROKER;
import static io.rabbitoutbox.benchmarks.Contender.OUTBOX;
import static io.rabbitoutbox.benchmarks.Contender.SIDECAR;
import static io.rabbitoutbox.benchmarks.Contender.SQL;

import java.util.List;

/** The suite that sets Rabbit Outbox beside its peers and its limits. */
final class Comparison {
    private static final String MARIADB = "database=mariadb";

    private Comparison() {}

    static List<Case> cases() {
        return List.of(
                Case.of("drain", OUTBOX, "", "", ""),
                Case.of("drain", BROKER, "", "drain/outbox", ""),
                Case.of("drain", OUTBOX, "mariadb", "drain/outbox", MARIADB),
                Case.of("sustained", OUTBOX, "", "", ""),
                Case.of("sustained", SIDECAR, "", "sustained/outbox", ""),
                Case.of("sustained", OUTBOX, "mariadb", "sustained/outbox", MARIADB),
                Case.of("write", OUTBOX, "", "write/sql", ""),
                Case.of("write", SQL, "", "", ""),
                Case.of("write", OUTBOX, "mariadb", "write/sql/mariadb", MARIADB),
                Case.of("write", SQL, "mariadb", "", MARIADB),
                Case.of("latency", OUTBOX, "", "", ""),
                Case.of("latency", OUTBOX, "jdbi", "latency/outbox", "api=jdbi"),
                Case.of("latency", SIDECAR, "", "latency/outbox", ""),
                Case.of("latency", OUTBOX, "mariadb", "latency/outbox", MARIADB),
                Case.of("idle", SIDECAR, "", "", "size=3"),
                Case.of("consume", OUTBOX, "", "", ""),
                Case.of("consume", OUTBOX, "batch", "consume/outbox", "batch=true"),
                Case.of("consume", OUTBOX, "mariadb", "consume/outbox", MARIADB),
                Case.of("consume", OUTBOX, "batch-mariadb", "consume/outbox/batch", "batch=true " + MARIADB));
    }
}
