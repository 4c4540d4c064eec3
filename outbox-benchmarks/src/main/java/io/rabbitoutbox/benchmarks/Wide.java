package io.rabbitoutbox.benchmarks;

import static io.rabbitoutbox.benchmarks.Contender.OUTBOX;
import static io.rabbitoutbox.benchmarks.Contender.SIDECAR;
import static io.rabbitoutbox.benchmarks.Contender.SPRING_JPA;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The suite that times Rabbit Outbox alone. Each case changes one thing in its base case. */
final class Wide {
    /** The workload, its variant, the base's variant, and the settings that differ from those of the plain case. */
    private static final String TABLE = """
            drain     | -               | -     | size=150000
            drain     | mariadb         | -     | database=mariadb size=100000
            drain     | h2              | -     | database=h2 size=100000
            drain     | 100B            | -     | bytes=100
            drain     | 10KB            | -     | bytes=10000 size=15000
            drain     | 1MB             | -     | bytes=1000000 size=200
            drain     | no-keys         | -     | keys=none
            drain     | one-key         | -     | keys=one size=6000
            drain     | skewed-keys     | -     | keys=skewed size=30000
            drain     | distinct-keys   | -     | keys=distinct
            drain     | 10-queues       | -     | queues=10
            drain     | observed        | -     | observed=true
            drain     | proxied         | -     | roundTripMillis=0
            drain     | 2ms-links       | proxied | roundTripMillis=2
            drain     | return-storm    | -     | beside=returns rows=15000 fromStart=true
            drain     | big-backlog     | -     | beside=backlog rows=2000000
            drain     | old-snapshot    | -     | beside=snapshot rows=1000000
            drain     | scheduled       | -     | beside=scheduled rows=1000000
            drain     | blocked         | -     | beside=blocked rows=1000000
            sustained | -               | -     | size=15000
            sustained | jdbi            | -     | api=jdbi
            sustained | mariadb         | -     | database=mariadb size=10000
            sustained | jdbi-mariadb    | mariadb | api=jdbi database=mariadb size=10000
            sustained | h2              | -     | database=h2
            sustained | jdbi-h2         | h2    | api=jdbi database=h2
            sustained | 10KB            | -     | bytes=10000 size=6000
            sustained | 1MB             | -     | bytes=1000000 size=150
            sustained | no-keys         | -     | keys=none
            sustained | distinct-keys   | -     | keys=distinct
            sustained | 1-writer        | -     | writers=1 size=5000
            sustained | 64-writers      | -     | writers=64
            sustained | observed        | -     | observed=true
            sustained | proxied         | -     | roundTripMillis=0 size=10000
            sustained | 2ms-links       | proxied | roundTripMillis=2 size=3000
            latency   | -               | -     | size=600
            latency   | 2ms-links       | -     | roundTripMillis=2
            latency   | old-snapshot    | -     | beside=snapshot rows=1000000
            consume   | -               | -     | size=15000
            consume   | mariadb         | -     | database=mariadb size=10000
            consume   | h2              | -     | database=h2
            consume   | ordered         | -     | ordered=true
            consume   | ordered-one-key | ordered | ordered=true keys=one size=6000
            consume   | batch           | -     | batch=true size=100000
            consume   | ordered-batch   | batch | ordered=true batch=true size=100000
            consume   | 10KB            | -     | bytes=10000 size=10000
            consume   | 1MB             | -     | bytes=1000000 size=300
            consume   | retry-storm     | -     | failFirst=true fromStart=true
            consume   | observed        | -     | observed=true
            consume   | proxied         | -     | roundTripMillis=0 size=10000
            consume   | 2ms-links       | proxied | roundTripMillis=2 size=2000
            consume   | big-inbox       | -     | beside=inbox rows=5000000
            collect   | -               | -     | size=20000
            replay    | -               | -     | size=30000 unordered=true
            discard   | -               | -     | size=30000
            purge     | -               | -     | size=60000
            report    | -               | -     | size=1 beside=everything rows=1000
            report    | millions        | -     | rows=1000000
            """;

    /** What the chores are compared with: the work that they must keep up with. */
    private static final Map<String, String> BASES = Map.of(
            "collect",
            "consume/outbox",
            "purge",
            "consume/outbox",
            "replay",
            "drain/outbox",
            "discard",
            "drain/outbox");

    private Wide() {}

    static List<Case> cases() {
        List<Case> cases = new ArrayList<>();
        Map<String, String> plain = new HashMap<>();
        for (String line : TABLE.lines().toList()) {
            String[] cells = line.split(" *\\| ", -1);
            String workload = cells[0];
            if (plain.putIfAbsent(workload, cells[3]) == null) {
                cases.add(Case.of(workload, OUTBOX, "", BASES.getOrDefault(workload, ""), cells[3]));
            } else {
                String base = workload + "/outbox" + (cells[2].equals("-") ? "" : "/" + cells[2]);
                cases.add(Case.of(workload, OUTBOX, cells[1], base, plain.get(workload) + " " + cells[3]));
            }
        }
        for (Contender way : List.of(SPRING_JPA, SIDECAR)) {
            cases.add(Case.of("sustained", way, "", "sustained/outbox", "size=15000"));
            cases.add(Case.of("sustained", way, "mariadb", "sustained/outbox/mariadb", "database=mariadb size=10000"));
        }
        cases.add(Case.of("sustained", SPRING_JPA, "h2", "sustained/outbox/h2", "database=h2 size=15000"));
        return cases;
    }
}
