package io.rabbitoutbox.systemtests.effectonce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.RequestRefused;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Requests with an idempotency key. A refusal shows as its HTTP status. */
class IdempotentRequestTest {
    @AutoClose
    private Service service;

    private Inbox inbox;

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB", "MYSQL"})
    void aRepeatGetsTheFirstResultOrIsToldThatItIsRunning(Engine engine) throws Exception {
        open(engine);
        try (Connection first = service.begin();
                Connection withOldSnapshot = service.begin()) {
            withOldSnapshot.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            Service.execute(withOldSnapshot, "SELECT COUNT(*) FROM outbox_inbox");
            assertThat(run(first, "ada", "k", "body", () -> "first")).isEqualTo("first");

            assertThat(post("ada", "k", "body", () -> "concurrent")).isEqualTo("409");
            assertThat(post("bob", "k", "body", () -> "bob's")).isEqualTo("bob's");
            first.commit();

            assertThat(run(withOldSnapshot, "ada", "k", "body", () -> "unseen")).isIn("409", "first");
        }

        assertThat(post("ada", "k", "body", () -> "repeat")).isEqualTo("first");
        assertThat(post("ada", "k", "other body", () -> "other")).isEqualTo("422");
        assertThat(service.count("handled")).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB", "MYSQL"})
    void aFailedRequestLeavesItsKeyToOneOfThoseThatWait(Engine engine) throws Exception {
        open(engine);
        List<FutureTask<String>> repeats = List.of(repeat("a"), repeat("b"));

        assertThatThrownBy(() -> post("ada", "k", "body", () -> {
                    repeats.forEach(repeat -> new Thread(repeat).start());
                    Thread.sleep(100);
                    throw new IOException("planned");
                }))
                .hasMessage("planned");

        List<String> results = List.of(repeats.get(0).get(), repeats.get(1).get());
        String kept = post("ada", "k", "corrected body", () -> "c");
        assertThat(kept).isIn("a", "b", "c");
        assertThat(results).isSubsetOf(kept, "409");
        assertThat(service.count("handled")).isOne();
    }

    @Test
    void aResultGoesWithItsKeyAfterTheRetention() throws Exception {
        open(Engine.H2);
        post("ada", "k", "body", () -> "first");
        service.execute("UPDATE outbox_inbox SET expires_at = expires_at - INTERVAL '7' DAY");
        inbox.close();
        inbox = service.own(Inbox.of("payments", JdbcStore.of(service.pool)));

        Service.eventually().until(() -> post("ada", "k", "body", () -> "again").equals("again"));
    }

    @Test
    void badKeysAndResultsLeaveNothing() throws Exception {
        record Unreadable(Runnable work) {}
        open(Engine.H2);

        assertThat(post("ada", null, "", () -> "ran")).isEqualTo("400");
        assertThat(post("ada", "", "", () -> "ran")).isEqualTo("400");
        assertThatThrownBy(() -> post("ada", "k", "", () -> "x".repeat((16 << 20) + 1)))
                .hasMessageContaining("maxPayloadBytes");
        assertThatThrownBy(() -> service.commit(transaction -> inbox.runOnce(
                        transaction,
                        "ada",
                        "k",
                        new byte[0],
                        Codec.json(Unreadable.class),
                        () -> new Unreadable(() -> {}))))
                .hasMessageContaining("The result cannot be");
        assertThat(service.rows("outbox_inbox")).isZero();
    }

    @Test
    void keysOfAnyLengthStayApart() throws Exception {
        open(Engine.H2);
        String stem = "k".repeat(1000);

        assertThat(List.of(
                        post("a:", "b", "", () -> "1"),
                        post("a", ":b", "", () -> "2"),
                        post("a", stem + "x", "", () -> "3"),
                        post("a", stem + "y", "", () -> "4"),
                        post("a", stem + "x", "", () -> "5")))
                .containsExactly("1", "2", "3", "4", "3");
    }

    private void open(Engine engine) {
        service = new Service(engine);
        inbox = service.own(Inbox.of("payments", service.store));
    }

    private FutureTask<String> repeat(String result) {
        return new FutureTask<>(() -> post("ada", "k", "corrected body", () -> result));
    }

    private String post(String client, String key, String body, Inbox.Call<String, Exception> work) throws Exception {
        try (Connection transaction = service.begin()) {
            String result = run(transaction, client, key, body, work);
            transaction.commit();
            return result;
        }
    }

    private String run(
            Connection transaction, String client, String key, String body, Inbox.Call<String, Exception> work)
            throws Exception {
        try {
            return inbox.runOnce(transaction, client, key, body.getBytes(UTF_8), Codec.text(), work);
        } catch (RequestRefused e) {
            transaction.rollback();
            return String.valueOf(e.httpStatus());
        }
    }
}
