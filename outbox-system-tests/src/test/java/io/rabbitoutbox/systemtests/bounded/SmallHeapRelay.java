package io.rabbitoutbox.systemtests.bounded;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Service;
import java.time.Duration;

/** A relay that empties its outbox, for a JVM with a small heap. */
final class SmallHeapRelay {
    private SmallHeapRelay() {}

    public static void main(String[] arguments) {
        try (HikariDataSource pool = SmallHeap.pool();
                Rabbit rabbit = SmallHeap.rabbit();
                Relay relay = Relay.builder(JdbcStore.of(pool), rabbit).build().start()) {
            Monitor monitor = Monitor.of(JdbcStore.of(pool));
            Service.eventually()
                    .atMost(Duration.ofSeconds(140))
                    .pollInterval(Duration.ofMillis(200))
                    .until(() -> monitor.backlog().pending() == 0);
        }
    }
}
