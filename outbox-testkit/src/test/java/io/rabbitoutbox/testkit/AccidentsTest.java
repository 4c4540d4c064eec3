package io.rabbitoutbox.testkit;

import static io.rabbitoutbox.testkit.Fixture.ERASED;
import static io.rabbitoutbox.testkit.Fixture.WRITTEN;
import static io.rabbitoutbox.testkit.Fixture.written;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.testkit.Fixture.Note;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Statement;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What must not let a test pass, and what one test must not leave for the next. */
class AccidentsTest {
    @AutoClose
    private final Fixture service = new Fixture(Database.h2());

    private final OutboxTestKit kit = service.kit;

    @Test
    void aFailureFailsTheCallThatRanItUnlessItsKindIsAllowed() {
        service.relay().build().start();
        service.subscription("reader")
                .on(WRITTEN, (delivery, transaction) -> {
                    throw delivery.attempt() == 1
                            ? new UncheckedIOException(new IOException())
                            : new NullPointerException("a bug");
                })
                .build()
                .start();
        service.enqueue(written("a"));

        assertThatThrownBy(kit::flush).isInstanceOf(AssertionError.class).hasRootCauseInstanceOf(IOException.class);
        kit.allowFailures(IOException.class).deliver("reader", written("b"));

        assertThatThrownBy(() -> kit.advance(ofDays(1)))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll("'reader'", "a bug", "allowFailures")
                .hasCauseInstanceOf(NullPointerException.class);
    }

    @Test
    void soDoesAMessageThatReachesNoHandler() {
        service.reader().build().start();

        assertThatThrownBy(() -> kit.deliver("reader", ERASED.message(new Note("a"))))
                .isInstanceOf(AssertionError.class);
        assertThatThrownBy(() -> kit.deliver("reader", Message.to("notes", WRITTEN.name(), new byte[] {'{'})))
                .hasMessageContaining("cannot be decoded");
    }

    @Test
    void soDoesABatchWhoseMessagesThenPassOneByOne() {
        service.relay().build().start();
        service.subscription("reader")
                .onBatch(
                        WRITTEN,
                        (deliveries, transaction) -> assertThat(deliveries).hasSize(1))
                .ordered()
                .build()
                .start();
        service.enqueue(written("a").withOrderingKey("k"), written("b").withOrderingKey("k"));

        assertThatThrownBy(kit::flush).hasMessageContaining("Expected size: 1");
    }

    @Test
    void soDoesAHandlerThatFailsAfterItsOwnCommit() {
        service.subscription("reader")
                .on(WRITTEN, (delivery, transaction) -> {
                    try (Statement statement = transaction.createStatement()) {
                        statement.execute("CREATE TABLE made (id INT)");
                    }
                    throw new IOException();
                })
                .build()
                .start();

        assertThatThrownBy(() -> kit.deliver("reader", written("a"))).hasRootCauseInstanceOf(IOException.class);
    }

    @Test
    void aResetLeavesNothingOfAnEarlierTest() {
        service.relay().build().start();
        service.subscription("reader")
                .on(WRITTEN, (delivery, transaction) -> {
                    switch (delivery.payload().text()) {
                        case "retried" -> throw new IOException();
                        case "parked" -> throw new PermanentFailure("no");
                        default -> service.handled.add(delivery.payload().text());
                    }
                })
                .ordered()
                .build()
                .start();
        service.subscription("away")
                .on(ERASED, (delivery, transaction) -> {})
                .build()
                .start()
                .close();
        service.enqueue(
                written("first").withId("same"),
                written("retried").withOrderingKey("a"),
                written("parked").withOrderingKey("b"),
                written("held").withOrderingKey("b"),
                written("rung").withDelay(ofMinutes(30)),
                written("scheduled").withDelay(ofHours(1)),
                ERASED.message(new Note("queued")));
        kit.allowFailures(Exception.class).flush();
        service.enqueue(written("pending"));

        kit.reset();

        service.subscription("away")
                .on(ERASED, (delivery, transaction) -> service.handled.add("queued"))
                .build()
                .start();
        service.enqueue(written("second").withId("same").withOrderingKey("b"));
        kit.advance(ofDays(1));
        assertThat(service.handled).containsExactly("first", "second");
        assertThat(kit.enqueued()).hasSize(1);
        kit.assertNothingParked();
        assertThatThrownBy(() -> kit.deliver("reader", written("retried"))).isInstanceOf(AssertionError.class);
    }

    @Test
    void aDeliveryCanBeMadeWithoutAKit() {
        Delivery<Note> first = Delivery.of(WRITTEN, new Note("a"));
        Delivery<Note> third = Delivery.of(first.message().withHeader("tenant", "t1"), first.payload(), 3);

        assertThat(first.attempt()).isOne();
        assertThat(first.message().routingKey()).isEqualTo(WRITTEN.name());
        assertThat(third.id()).isNotEmpty().isEqualTo(first.id());
        assertThat(third.attempt()).isEqualTo(3);
        assertThatIllegalArgumentException().isThrownBy(() -> Delivery.of(first.message(), first.payload(), 0));
    }
}
