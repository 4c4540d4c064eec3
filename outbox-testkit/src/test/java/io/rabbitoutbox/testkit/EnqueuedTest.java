package io.rabbitoutbox.testkit;

import static io.rabbitoutbox.testkit.Fixture.ERASED;
import static io.rabbitoutbox.testkit.Fixture.WRITTEN;
import static io.rabbitoutbox.testkit.Fixture.written;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.testkit.Fixture.Note;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EnqueuedTest {
    @AutoClose
    private final Fixture service = new Fixture(Database.h2());

    private final OutboxTestKit kit = service.kit.watch(service.store);

    @Test
    void messagesAreFoundBeforeAndAfterTheyArePublished() {
        service.relay().build().start();
        service.enqueue(written("a").withHeader("tenant", 7).withDelay(ofMinutes(30)));
        assertThat(kit.assertEnqueued(WRITTEN, new Note("a")).delay()).isEqualTo(ofMinutes(30));
        service.enqueue(written("b").withDelay(ofHours(1)), ERASED.message(new Note("c")));

        kit.advance(ofDays(1));

        assertThat(kit.enqueued(WRITTEN)).containsExactly(new Note("a"), new Note("b"));
        assertThat(kit.assertEnqueued(WRITTEN, new Note("a")).headers()).containsEntry("tenant", 7);
        assertThat(kit.assertEnqueuedMatching(WRITTEN, note -> note.text().equals("b"))
                        .deliverAt())
                .isBetween(Instant.now(), Instant.now().plus(ofHours(1)));
    }

    @Test
    void aFailureShowsTheNearestMissesFirst() {
        service.enqueue(
                Message.to("other", "thing", "?".getBytes(UTF_8)),
                ERASED.message(new Note("buy milk")),
                written("call the plumber"),
                written("buy silk"));

        assertThatThrownBy(() -> kit.assertEnqueued(WRITTEN, new Note("buy milk")))
                .isInstanceOf(AssertionError.class)
                .hasMessage("""
                        Expected one 'note.written' on exchange 'notes' with the payload {"text":"buy milk"}, but found none. The nearest misses:
                          'note.written' on exchange 'notes': {"text":"buy silk"} (other payload)
                          'note.written' on exchange 'notes': {"text":"call the plumber"} (other payload)
                          'note.erased' on exchange 'notes': {"text":"buy milk"} (other routing key)
                          'thing' on exchange 'other': ? (other exchange, routing key, payload)""");
    }

    @Test
    void twoAreNotOneAndNotNone() {
        service.enqueue(written("a"), written("a"));

        assertThatThrownBy(() -> kit.assertEnqueued(WRITTEN, new Note("a"))).hasMessageContaining("found 2");
        assertThatThrownBy(() -> kit.assertNotEnqueued(WRITTEN)).hasMessageContaining("found 2");
        kit.forgetEnqueued();
        kit.assertNotEnqueued(WRITTEN);
    }

    @Test
    void aRolledBackMessageWasNotEnqueued() throws SQLException {
        try (Connection connection = service.pool.getConnection()) {
            connection.setAutoCommit(false);
            Outbox.of(service.store).enqueue(connection, written("a"));
            connection.rollback();
        }

        assertThatThrownBy(() -> kit.assertEnqueued(WRITTEN, new Note("a")))
                .hasMessageContaining("nothing was enqueued");
    }

    @Test
    void aKitWithoutAStoreRefusesToVouchForAbsence() {
        assertThatThrownBy(() -> OutboxTestKit.create().assertNotEnqueued(WRITTEN))
                .hasMessageContaining("watch(store)");
        assertThatThrownBy(() -> OutboxTestKit.create().assertNothingParked()).hasMessageContaining("watch(store)");
    }
}
