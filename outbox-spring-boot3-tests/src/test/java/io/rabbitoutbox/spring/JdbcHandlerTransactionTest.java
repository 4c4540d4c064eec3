package io.rabbitoutbox.spring;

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
