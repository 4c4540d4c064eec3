package io.rabbitoutbox.spring;

import org.springframework.jdbc.core.JdbcTemplate;

class JdbcHandlerTransactionTest extends HandlerTransactionContract {
    @Override
    String autoConfigurations() {
        return "";
    }

    @Override
    void save(String text) {
        host.bean(JdbcTemplate.class).update("INSERT INTO note (text) VALUES (?)", text);
    }
}
