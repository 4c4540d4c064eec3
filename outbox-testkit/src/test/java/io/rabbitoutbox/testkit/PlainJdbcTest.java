package io.rabbitoutbox.testkit;

import static io.rabbitoutbox.testkit.Fixture.WRITTEN;
import static io.rabbitoutbox.testkit.Fixture.written;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.servers.Database;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A plain connection does not report its commit, so the relay waits a moment after the enqueue before it reads. */
class PlainJdbcTest {
    @AutoClose
    private final Fixture service = new Fixture(Database.h2());

    private final OutboxTestKit kit = service.kit;

    @BeforeEach
    void startRelay() {
        service.relay().build().start();
    }

    @Test
    void oneFlushDeliversEachTime() throws SQLException {
        service.reader().build().start();

        enqueue(written("a"));
        kit.flush();
        assertThat(service.handled).containsExactly("a");

        enqueue(written("b"));
        kit.flush();
        assertThat(service.handled).containsExactly("a", "b");
    }

    @Test
    void aListedDelayStartsBeforeTimeMoves() throws SQLException {
        service.reader().build().start();
        enqueue(written("a").withDelay(ofMinutes(30)));

        kit.advance(ofMinutes(29));
        assertThat(service.handled).isEmpty();
        kit.advance(ofMinutes(1));
        assertThat(service.handled).containsExactly("a");
    }

    @Test
    void oneFlushDeliversWhatHandlersEnqueue() throws SQLException {
        service.subscription("reader")
                .on(WRITTEN, (delivery, transaction) -> {
                    String text = delivery.payload().text();
                    service.handled.add(text);
                    if (text.length() < 3) {
                        Outbox.of(service.store).enqueue(transaction, written(text + "a"));
                    }
                })
                .build()
                .start();
        enqueue(written("a"));

        kit.flush();

        assertThat(service.handled).containsExactly("a", "aa", "aaa");
    }

    @Test
    void aPauseSinceTheLastFlushKeepsTheMessageBack() throws SQLException {
        service.reader().build().start();
        Control control = Control.of(service.store, kit.broker());
        enqueue(written("a"));

        control.pauseRelay();
        kit.flush();
        assertThat(service.handled).isEmpty();

        control.resumeRelay();
        kit.flush();
        assertThat(service.handled).containsExactly("a");
    }

    private void enqueue(Message message) throws SQLException {
        try (Connection transaction = service.pool.getConnection()) {
            transaction.setAutoCommit(false);
            Outbox.of(service.store).enqueue(transaction, message);
            transaction.commit();
        }
    }
}
