package io.rabbitoutbox.systemtests.atomic;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The relay's own writes must not fail a business transaction that reads from an older snapshot. */
class HousekeepingConflictsTest {
    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void aKeyThatWasPurgedAndAMessageThatWasPromotedSinceTheSnapshot(Engine engine) throws Exception {
        try (Service service =
                        new Service(engine, pool -> pool.setTransactionIsolation("TRANSACTION_REPEATABLE_READ"));
                PlainClient client = new PlainClient()) {
            String queue = client.queue();
            service.enqueue(
                    Messages.toQueue(queue, "").withOrderingKey("java"),
                    Messages.toQueue(queue, "").withOrderingKey("sql"),
                    Messages.toQueue(queue, "").withId("due").withDelay(ofMillis(1)));
            service.execute("UPDATE outbox_key SET used_at = TIMESTAMP '2001-01-01 00:00:00'");

            try (Connection business = service.begin()) {
                Service.execute(business, "SELECT * FROM outbox_key");
                service.start(service.relay());
                Service.eventually().until(() -> service.rows("outbox_key") + service.rows("outbox_message") == 0);

                service.outbox.enqueue(business, Messages.toQueue(queue, "").withOrderingKey("java"));
                Service.execute(
                        business,
                        "INSERT INTO outbox_message (exchange, routing_key, payload, ordering_key) VALUES ('', ?, '', 'sql')",
                        queue);
                assertThat(service.outbox.cancel(business, "due")).isFalse();
                business.commit();
            }
            Service.eventually().until(() -> client.depth(queue) == 5);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void anInboxIdThatWasPurgedSinceTheSnapshot(Engine engine) throws Exception {
        try (Service service =
                        new Service(engine, pool -> pool.setTransactionIsolation("TRANSACTION_REPEATABLE_READ"));
                Inbox inbox = Inbox.of("requests", service.store);
                Connection business = service.begin()) {
            service.execute(
                    "INSERT INTO outbox_inbox (subscription, message_id, expires_at) VALUES ('requests', 'old', '2001-01-01 00:00:00')");
            Service.execute(business, "SELECT * FROM outbox_inbox");
            service.commit(transaction -> inbox.runOnce(transaction, "starts the purge", () -> {}));
            Service.eventually().until(() -> service.rows("outbox_inbox") == 1);

            assertThat(inbox.runOnce(business, "old", () -> {})).isTrue();
            business.commit();
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aDeadlockIsWorthARetryAndAMistakeIsNot(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection first = service.begin();
                Connection second = service.begin()) {
            Message a = Messages.toQueue("q", "").withOrderingKey("a");
            Message b = a.withOrderingKey("b");
            service.enqueue(a, b);
            service.outbox.enqueue(first, a);
            service.outbox.enqueue(second, b);

            CompletableFuture<Throwable> other = CompletableFuture.supplyAsync(
                    () -> enqueueAndRollBack(service, first, b), task -> new Thread(task).start());
            assertThat(Stream.of(enqueueAndRollBack(service, second, a), other.get())
                            .filter(failure -> failure != null))
                    .isNotEmpty()
                    .allMatch(failure -> JdbcStore.isRetryable(new IllegalStateException(failure)));
            assertThat(catchThrowable(() -> service.execute("SELECT * FROM missing")))
                    .matches(failure -> !JdbcStore.isRetryable(failure));
        }
    }

    private static Throwable enqueueAndRollBack(Service service, Connection transaction, Message message) {
        return catchThrowable(() -> {
            try (AutoCloseable rollBack = transaction::rollback) {
                service.outbox.enqueue(transaction, message);
            }
        });
    }
}
