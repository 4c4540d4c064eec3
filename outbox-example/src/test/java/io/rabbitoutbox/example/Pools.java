package io.rabbitoutbox.example;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.servers.Database;

final class Pools {
    private Pools() {}

    static HikariDataSource of(Database database) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(database.jdbcUrl());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setMinimumIdle(1);
        return pool;
    }
}
