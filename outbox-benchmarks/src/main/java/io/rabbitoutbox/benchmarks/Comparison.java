package io.rabbitoutbox.benchmarks;

import java.util.List;

/** The suites that set Rabbit Outbox beside its peers and its limits. Each row is a case, its base and its settings. */
final class Comparison {
    // Namastack reads key by key, so a backlog of one message for each key would show it at its worst.
    private static final String HEADLINE = """
            drain/outbox                   | drain/broker             | least=20000
            drain/broker                   |                          | least=20000
            drain/debezium                 | drain/outbox             | least=20000
            drain/namastack                | drain/outbox             | least=10000
            sustained/outbox               | write/sql                |
            write/sql                      |                          |
            write/outbox                   | write/sql                |
            sustained/debezium             | sustained/outbox         |
            sustained/gruelbox             | sustained/outbox         | unordered=true
            latency/outbox                 |                          | least=12000
            latency/debezium               | latency/outbox           | least=12000
            consume/outbox                 | consume/spring-amqp      | concurrency=8
            consume/spring-amqp            |                          |
            consume/outbox/shared          | consume/spring-amqp      | concurrency=8 shared=true least=20000
            consume/outbox/batch           | consume/spring-amqp      | batch=true least=20000
            """;

    private static final String PEERS = """
            drain/outbox                   |                          | least=20000
            drain/outbox/keep-sent         | drain/outbox             | keepSent=true least=20000
            drain/outbox/no-keys           | drain/broker             | keys=none least=20000
            drain/broker                   |                          | least=20000
            drain/gruelbox                 | drain/outbox             | unordered=true
            drain/modulith                 | drain/outbox             | unordered=true
            drain/outbox/one-key           | drain/debezium/one-key   | keys=one
            drain/outbox/one-key-relaxed   | drain/debezium/one-key   | keys=one relaxedOrder=true least=20000
            drain/debezium/one-key         |                          | keys=one least=20000
            drain/outbox/10KB              | drain/broker/10KB        | bytes=10000
            drain/broker/10KB              |                          | bytes=10000
            drain/outbox/1MB               | drain/broker/1MB         | bytes=1000000 least=100
            drain/broker/1MB               |                          | bytes=1000000 least=100
            sustained/outbox               |                          |
            sustained/sidecar              | sustained/outbox         |
            sustained/spring-jpa           | sustained/outbox         |
            sustained/modulith             | sustained/outbox         | unordered=true
            sustained/namastack            | sustained/outbox         |
            sustained/namastack/jpa        | sustained/spring-jpa     | jpa=true
            sustained/outbox/2ms           |                          | roundTripMillis=2
            sustained/debezium/2ms         | sustained/outbox/2ms     | roundTripMillis=2
            sustained/gruelbox/2ms         | sustained/outbox/2ms     | roundTripMillis=2 unordered=true
            write/outbox/jdbi              | write/sql/jdbi           | api=jdbi
            write/sql/jdbi                 |                          | api=jdbi
            write/spring-jpa               | write/spring-jpa/by-hand |
            write/spring-jpa/by-hand       |                          | byHand=true
            latency/sidecar                | latency/debezium         |
            latency/debezium               |                          |
            idle/sidecar                   |                          | size=3
            latency/namastack              |                          |
            consume/outbox/2ms             | consume/spring-amqp/2ms  | concurrency=8 roundTripMillis=2
            consume/spring-amqp/2ms        |                          | roundTripMillis=2
            consume/outbox/shared-2ms      | consume/spring-amqp/2ms  | concurrency=8 roundTripMillis=2 shared=true
            consume/spring-jpa             | consume/spring-amqp/jpa  | concurrency=8
            consume/spring-amqp/jpa        |                          | jpa=true
            consume/spring-jpa/shared      | consume/spring-amqp/jpa  | concurrency=8 shared=true
            consume/outbox/one-key         | consume/spring-amqp/one-key | keys=one ordered=true
            consume/spring-amqp/one-key    |                          | keys=one ordered=true concurrency=1
            """;

    /** These show how much of a database's rate is the library's doing. Each runs on MariaDB and on MySQL. */
    private static final String ON_EACH_DATABASE = """
            write/outbox/%1$s              | write/sql/%1$s           | database=%1$s
            sustained/outbox/%1$s          | write/sql/%1$s           | database=%1$s
            write/sql/%1$s                 |                          | database=%1$s
            consume/outbox/%1$s            | consume/spring-amqp/%1$s | database=%1$s concurrency=8
            consume/spring-amqp/%1$s       |                          | database=%1$s
            """;

    private Comparison() {}

    static List<Case> headline() {
        return read(HEADLINE);
    }

    static List<Case> peers() {
        return read(PEERS + ON_EACH_DATABASE.formatted("mariadb") + ON_EACH_DATABASE.formatted("mysql"));
    }

    private static List<Case> read(String table) {
        return table.lines()
                .map(line -> line.split(" *\\| *", -1))
                .map(cells -> Case.of(cells[0], cells[1], cells[2]))
                .toList();
    }
}
