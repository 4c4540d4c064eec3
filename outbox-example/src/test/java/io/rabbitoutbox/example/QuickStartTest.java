package io.rabbitoutbox.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import org.junit.jupiter.api.Test;

class QuickStartTest {
    @Test
    void theGreetingReachesItsHandler() throws Exception {
        try (Database database = Database.h2();
                HikariDataSource pool = Pools.of(database)) {
            assertThat(QuickStart.run(pool, Servers.rabbit().uri())).isEqualTo("Hello");
        }
    }
}
