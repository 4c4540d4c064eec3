package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import jakarta.persistence.EntityManager;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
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
    void aListenerThatSharesItsTransactionFindsEarlierEntitiesWrittenAndDetached() {
        Map<String, Note> lastOfTransaction = new ConcurrentHashMap<>();
        Set<String> seen = ConcurrentHashMap.newKeySet();
        scripts.put("sharing", () -> {
            Note note = host.bean(Notes.class).save(Note.of("shared " + UUID.randomUUID()));
            Note earlier =
                    lastOfTransaction.put(host.column("SELECT txid_current()").get(0), note);
            if (earlier != null) {
                seen.add(host.rows("note WHERE text = '" + earlier.text + "'") == 1 ? "written" : "not written");
                seen.add(host.bean(EntityManager.class).contains(earlier) ? "managed" : "detached");
            }
        });

        host.enqueue(Collections.nCopies(100, Greeting.message(host, "sharing")).toArray(Message[]::new));

        host.awaitRows("note WHERE text LIKE 'shared %'", 100);
        assertThat(seen).containsExactlyInAnyOrder("written", "detached");
    }

    @Test
    void aFailedFlushIsAFailedAttempt() {
        save("taken");
        assertFailsEachAttempt("duplicate key", () -> host.bean(Notes.class).save(Note.of("taken")));
    }
}
