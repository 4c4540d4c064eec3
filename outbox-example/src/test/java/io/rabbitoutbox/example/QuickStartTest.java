package io.rabbitoutbox.example;

import static java.time.Duration.ofSeconds;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import java.util.List;
import javax.sql.DataSource;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;

class QuickStartTest {
    @Test
    void theMemberGetsAnAccount() throws Exception {
        try (Database database = Database.h2();
                HikariDataSource pool = Pools.of(database)) {
            Runnable stop = QuickStart.start(pool, Servers.rabbit().uri());
            try {
                await().atMost(ofSeconds(30)).until(() -> accounts(pool).contains("Ada"));
            } finally {
                stop.run();
            }
        }
    }

    static List<String> accounts(DataSource pool) {
        return Jdbi.create(pool)
                .withHandle(handle -> handle.createQuery("SELECT name FROM account")
                        .mapTo(String.class)
                        .list());
    }
}
