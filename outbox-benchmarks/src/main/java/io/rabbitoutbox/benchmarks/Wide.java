package io.rabbitoutbox.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The suite that times Rabbit Outbox alone. Each case changes one thing in the plain case of its workload. */
final class Wide {
    private static final List<String> OTHER_DATABASES = List.of("mariadb", "mysql", "h2");
    private static final Set<String> OF_FIXED_SIZE = Set.of("report", "quiet");

    /** The case, whether it also runs on the other databases, and its settings. */
    private static final String TABLE = """
            drain/outbox                   | all     | size=20000
            drain/outbox/keep-sent         | all     | size=10000 keepSent=true
            drain/sidecar                  |         | size=20000
            drain/outbox/10KB              | servers | size=2000 bytes=10000
            drain/outbox/1MB               | servers | size=30 bytes=1000000
            drain/outbox/no-keys           |         | size=15000 keys=none
            drain/outbox/skewed-keys       |         | size=4000 keys=skewed
            drain/outbox/distinct-keys     |         | size=15000 keys=distinct
            drain/outbox/10-queues         |         | size=15000 queues=10
            drain/outbox/observed          |         | size=15000 observed=true
            drain/outbox/2ms               |         | size=15000 roundTripMillis=2
            drain/outbox/return-storm      |         | size=15000 beside=returns rows=15000 fromStart=true
            drain/outbox/big-backlog       |         | size=15000 beside=backlog rows=1000000
            drain/outbox/old-snapshot      |         | size=15000 beside=snapshot rows=1000000
            drain/outbox/scheduled         |         | size=15000 beside=scheduled rows=1000000
            drain/outbox/blocked           |         | size=15000 beside=blocked rows=1000000
            sustained/outbox               | all     | size=2000
            sustained/outbox/jdbi          | all     | size=1500 api=jdbi
            sustained/spring-jpa           | all     | size=1500
            sustained/sidecar              | servers | size=1500
            sustained/outbox/requests      | all     | size=1000 api=requests
            sustained/outbox/delayed       | all     | size=1500 delayMillis=50 unordered=true
            sustained/outbox/1-writer      |         | size=1000 writers=1
            sustained/outbox/64-writers    |         | size=2000 writers=64
            sustained/outbox/observed      |         | size=2000 observed=true
            latency/outbox                 | all     | size=60
            quiet/outbox                   |         | size=60
            consume/outbox                 | all     | size=2000
            consume/spring-jpa             | all     | size=1500
            consume/outbox/ordered         | all     | size=2000 ordered=true
            consume/outbox/shared          | all     | size=6000 shared=true
            consume/outbox/batch           | all     | size=10000 batch=true
            consume/outbox/intercepted     | all     | size=1500 intercepted=true
            consume/outbox/retry-later     | all     | size=300 retryLater=true fromStart=true
            consume/outbox/retry-storm     |         | size=1000 failFirst=true fromStart=true
            consume/outbox/limits          |         | size=2000 limits=true
            consume/outbox/observed        |         | size=2000 observed=true
            consume/outbox/gzip            |         | size=2000 gzip=true
            consume/outbox/1MB             |         | size=30 bytes=1000000
            consume/outbox/big-inbox       |         | size=2000 beside=inbox rows=2000000
            start/outbox                   |         | size=5
            collect/outbox                 |         | size=3000
            replay/outbox                  | all     | size=3000 unordered=true
            replay/outbox/mended           | all     | size=1000 unordered=true mended=true
            discard/outbox                 | all     | size=3000
            resend/outbox                  | all     | size=3000 keepSent=true
            lookup/outbox                  | all     | size=3000 keepSent=true
            purge/outbox                   |         | size=15000
            report/outbox                  |         | size=1 beside=everything rows=1000
            report/outbox/millions         |         | size=1 beside=everything rows=1000000
            """;

    private Wide() {}

    /** Each case at each multiple of its size. */
    static List<Case> cases(List<Integer> scales) {
        return TABLE.lines()
                .flatMap(Wide::casesOf)
                .flatMap(each -> scales.stream()
                        .limit(OF_FIXED_SIZE.contains(each.workload()) ? 1 : scales.size())
                        .map(each::times))
                .toList();
    }

    /** The case on PostgreSQL is compared with its workload's plain case, and the others are compared with it. */
    private static Stream<Case> casesOf(String line) {
        String[] cells = line.split(" *\\| *", -1);
        String plain = cells[0].substring(0, cells[0].indexOf('/')) + "/outbox";
        List<Case> cases = new ArrayList<>(List.of(Case.of(cells[0], plain.equals(cells[0]) ? "" : plain, cells[2])));
        for (String database : OTHER_DATABASES) {
            if (cells[1].equals("all") || (cells[1].equals("servers") && !database.equals("h2"))) {
                cases.add(Case.of(cells[0] + "/" + database, cells[0], cells[2] + " database=" + database));
            }
        }
        return cases.stream();
    }
}
