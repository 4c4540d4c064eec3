package io.rabbitoutbox.example;

import static java.time.Duration.ofSeconds;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import java.util.List;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;

class QuickStartTest {
    @Test
    void theGreetingReachesItsHandler() throws Exception {
        try (Database database = Database.h2();
                HikariDataSource pool = Pools.of(database)) {
            Runnable stop = QuickStart.start(pool, Servers.rabbit().uri());
            try {
                await().atMost(ofSeconds(30)).until(() -> handledBy(pool), List.of("quick-start-greeter")::equals);
            } finally {
                stop.run();
            }
        }
    }

    private static List<String> handledBy(HikariDataSource pool) {
        return Jdbi.create(pool)
                .withHandle(handle -> handle.createQuery("SELECT subscription FROM outbox_inbox")
                        .mapTo(String.class)
                        .list());
    }
}
