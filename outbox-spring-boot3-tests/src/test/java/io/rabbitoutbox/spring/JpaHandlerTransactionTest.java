package io.rabbitoutbox.spring;

import org.junit.jupiter.api.Test;

class JpaHandlerTransactionTest extends HandlerTransactionContract {
    @Override
    String autoConfigurations() {
        return Host.JPA + "|(Data)?JpaRepositories";
    }

    @Override
    void save(String text) {
        host.bean(Notes.class).saveAndFlush(Note.of(text));
    }

    @Test
    void aFailedFlushIsAFailedAttempt() {
        save("taken");
        assertFailsEachAttempt("duplicate key", () -> host.bean(Notes.class).save(Note.of("taken")));
    }
}
