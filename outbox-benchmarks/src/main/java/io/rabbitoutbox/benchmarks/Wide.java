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
            drain     | -                  | -       | size=50000
            drain     | mariadb            | -       | database=mariadb size=40000
            drain     | h2                 | -       | database=h2 size=40000
            drain     | 100B               | -       | bytes=100
            drain     | 10KB               | -       | bytes=10000 size=6000
            drain     | 1MB                | -       | bytes=1000000 size=100
            drain     | no-keys            | -       | keys=none
            drain     | one-key            | -       | keys=one size=2000
            drain     | skewed-keys        | -       | keys=skewed size=15000
            drain     | distinct-keys      | -       | keys=distinct
            drain     | 10-queues          | -       | queues=10 size=30000
            drain     | observed           | -       | observed=true
            drain     | proxied            | -       | roundTripMillis=0 size=30000
            drain     | 2ms-links          | proxied | roundTripMillis=2 size=30000
            drain     | return-storm       | -       | beside=returns rows=15000 fromStart=true
            drain     | big-backlog        | -       | beside=backlog rows=2000000
            drain     | old-snapshot       | -       | beside=snapshot rows=1000000
            drain     | scheduled          | -       | beside=scheduled rows=1000000
            drain     | blocked            | -       | beside=blocked rows=1000000
            drain     | 10KB-mariadb       | mariadb | database=mariadb bytes=10000 size=4000
            drain     | 1MB-mariadb        | mariadb | database=mariadb bytes=1000000 size=60
            drain     | skewed-mariadb     | mariadb | database=mariadb keys=skewed size=10000
            sustained | -                  | -       | size=5000
            sustained | jdbi               | -       | api=jdbi
            sustained | mariadb            | -       | database=mariadb size=4000
            sustained | jdbi-mariadb       | mariadb | api=jdbi database=mariadb size=4000
            sustained | h2                 | -       | database=h2 size=15000
            sustained | jdbi-h2            | h2      | api=jdbi database=h2 size=15000
            sustained | 10KB               | -       | bytes=10000 size=3000
            sustained | 1MB                | -       | bytes=1000000 size=80
            sustained | no-keys            | -       | keys=none
            sustained | distinct-keys      | -       | keys=distinct
            sustained | 1-writer           | -       | writers=1 size=1500
            sustained | 64-writers         | -       | writers=64
            sustained | 64-writers-mariadb | mariadb | writers=64 database=mariadb size=4000
            sustained | observed           | -       | observed=true
            sustained | proxied            | -       | roundTripMillis=0 size=3000
            sustained | 2ms-links          | proxied | roundTripMillis=2 size=1000
            latency   | -                  | -       | size=200
            latency   | 2ms-links          | -       | roundTripMillis=2
            latency   | old-snapshot       | -       | beside=snapshot rows=1000000
            consume   | -                  | -       | size=6000
            consume   | mariadb            | -       | database=mariadb
            consume   | h2                 | -       | database=h2 size=15000
            consume   | ordered            | -       | ordered=true
            consume   | ordered-mariadb    | mariadb | ordered=true database=mariadb
            consume   | ordered-one-key    | ordered | ordered=true keys=one size=3000
            consume   | batch              | -       | batch=true size=30000
            consume   | ordered-batch      | batch   | ordered=true batch=true size=30000
            consume   | 10KB               | -       | bytes=10000 size=4000
            consume   | 1MB                | -       | bytes=1000000 size=100
            consume   | retry-storm        | -       | failFirst=true fromStart=true size=4000
            consume   | observed           | -       | observed=true
            consume   | proxied            | -       | roundTripMillis=0 size=4000
            consume   | 2ms-links          | proxied | roundTripMillis=2 size=800
            consume   | big-inbox          | -       | beside=inbox rows=5000000
            collect   | -                  | -       | size=6000
            replay    | -                  | -       | size=20000 unordered=true
            discard   | -                  | -       | size=20000
            purge     | -                  | -       | size=30000
            report    | -                  | -       | size=1 beside=everything rows=1000
            report    | millions           | -       | rows=1000000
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

    /** Each case at each multiple of its size. Reports do not depend on that, and so come once. */
    static List<Case> cases(List<Integer> scales) {
        return usual().stream()
                .flatMap(each -> scales.stream()
                        .limit(each.workload().equals("report") ? 1 : scales.size())
                        .map(each::times))
                .toList();
    }

    private static List<Case> usual() {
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
            cases.add(Case.of("sustained", way, "", "sustained/outbox", "size=5000"));
            cases.add(Case.of("sustained", way, "mariadb", "sustained/outbox/mariadb", "database=mariadb size=4000"));
        }
        cases.add(Case.of("sustained", SPRING_JPA, "h2", "sustained/outbox/h2", "database=h2 size=15000"));
        cases.add(Case.of("consume", SPRING_JPA, "", "consume/outbox", "size=5000"));
        cases.add(Case.of("drain", SIDECAR, "", "drain/outbox", "size=50000"));
        return cases;
    }
}
