package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.store.HoldStore.Retry;
import io.rabbitoutbox.spi.store.InboxStore.Answer;
import io.rabbitoutbox.spi.store.OrderStore;
import io.rabbitoutbox.spi.store.Subscriber;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Handled ids, handlers' transactions, and what the instances of an ordered subscription share. */
interface InboxContract extends Fixture {
    @ParameterizedTest(name = "{0} rows")
    @ValueSource(ints = {0, 1, OVER_A_THOUSAND})
    default void aClaimFindsTheIdsThatItsSubscriptionHasNotHandled(int count) throws Exception {
        assertSet(handle(BILLING, ids(count), List.of()).fresh(), ids(count));

        assertSet(handle(BILLING, ids(count + 1), List.of()).fresh(), List.of(id(count)));
        assertSet(handle(SHIPPING, ids(count), List.of()).fresh(), ids(count));
    }

    @Test
    default void idsThatDifferInCaseAccentsSpacesOrFarAlongAreNoDuplicates() throws Exception {
        for (String id : List.of("a", "A", "\u00e4", "a ", "x".repeat(300) + 1, "x".repeat(300) + 2)) {
            assertSet(handle(BILLING, List.of(id), List.of()).fresh(), List.of(id));
            assertThat(unhandled(BILLING, List.of(id))).isEmpty();
        }
    }

    @NoneOneAndMany
    default void aClaimAndALookFindTheHeldKeys(int count) throws Exception {
        List<String> held = first(count, List.of(key(0), key(MANY - 1)));
        first(count, List.of(0, MANY - 1))
                .forEach(n -> holds().retry(BILLING, received(message(n)), new Retry(HOUR, 1, "")));

        assertSet(inbox().look(BILLING, List.of(), keys(LONG_LIST)).heldKeys(), held);
        assertSet(handle(BILLING, ids(1), keys(MANY)).heldKeys(), held);
        assertThat(handle(SHIPPING, ids(1), keys(MANY)).heldKeys()).isEmpty();
    }

    @NoneOneAndMany
    default void aLookWritesNothing(int count) throws Exception {
        handle(BILLING, ids(count), List.of());

        assertSet(unhandled(BILLING, ids(LONG_LIST)), ids(LONG_LIST).subList(count, LONG_LIST));
        assertThat(rows("outbox_inbox")).isEqualTo(count);
    }

    @NoneOneAndMany
    default void aFailureUndoesTheClaimWithTheHandlersWrites(int count) {
        IOException failure = new IOException();

        assertThatThrownBy(() -> inbox().transact(transaction -> {
                    transaction.claim(BILLING, ids(count + 1), List.of());
                    insert(transaction.connection(), times(count, this::message));
                    throw failure;
                }))
                .isSameAs(failure);

        assertSet(unhandled(BILLING, ids(count + 1)), ids(count + 1));
        assertThat(timetable().outboxIds()).isEmpty();
    }

    @Test
    default void runOnceRunsTheWorkOfAnIdOnce() {
        List<Boolean> ran = times(
                2,
                n -> commit(connection ->
                        inbox().runOnce(connection, BILLING, id(0), () -> insert(connection, List.of(message(n))))));

        assertThat(ran).containsExactly(true, false);
        assertThat(messageIds(fresh(lease()))).isEqualTo(ids(1));
    }

    @ParameterizedTest(name = "{0} bytes")
    @ValueSource(ints = {0, 256, 3 << 20})
    default void answerOnceGivesARepeatTheFirstAnswer(int bytes) {
        byte[] result = awkwardMessage(bytes).payload();

        List<Answer> answers = times(
                2,
                n -> commit(connection ->
                        inbox().answerOnce(connection, BILLING, id(0), () -> new Answer("request " + n, result))));

        assertThat(answers).extracting(Answer::request).containsExactly("request 0", "request 0");
        assertThat(answers.get(1).result()).isEqualTo(result);
    }

    @NoneOneAndMany
    default void forgetUnfinishedKeepsHandledIds(int count) throws Exception {
        handle(BILLING, ids(count), List.of());

        inbox().forgetUnfinished(BILLING, ids(count));

        assertThat(unhandled(BILLING, ids(count))).isEmpty();
    }

    @Test
    default void aQueuesPrefetchChangesOnlyIfNoConsumerWasNotedSinceItWasRead() {
        OrderStore order = inbox().order();
        OrderStore.SharedPrefetch first = order.prefetch("queue", 10);
        assertThat(order.prefetch("queue", 20)).isEqualTo(first);
        assertThat(order.prefetch("Queue", 20).count()).isEqualTo(20);

        assertThat(List.of(order.noteConsumer("queue", 20), order.noteConsumer("queue", 10)))
                .containsExactly(false, true);

        assertThat(order.changePrefetch("queue", first.version(), 30)).isFalse();
        assertThat(order.changePrefetch("queue", order.prefetch("queue", 0).version(), 30))
                .isTrue();
        assertThat(order.prefetch("queue", 0).count()).isEqualTo(30);
    }

    @Test
    default void holdsOtherKeysLooksAtWaitingAndParkedFirstMessages() {
        OrderStore order = inbox().order();
        assertThat(order.holdsOtherKeys(BILLING, Message::id)).isFalse();
        holdKey(1, HOUR);
        holds().park(failure(SHIPPING, message(0)));

        for (Subscriber subscriber : List.of(BILLING, SHIPPING)) {
            assertThat(order.holdsOtherKeys(subscriber, Message::orderingKey)).isFalse();
            assertThat(order.holdsOtherKeys(subscriber, Message::id)).isTrue();
        }
    }

    @NoneOneAndMany
    default void startsAreCountedUntilTheEndIsNoted(int count) {
        List.of(1, -2, -2).forEach(starts -> inbox().setUnendedStarts(BILLING, ids(count), starts));
        inbox().setUnendedStarts(SHIPPING, ids(count), 0);

        assertThat(inbox().unendedStarts(BILLING, ids(count + 1)))
                .isEqualTo(ids(count).stream().collect(Collectors.toMap(id -> id, id -> -2)));
        assertThat(inbox().unendedStarts(SHIPPING, ids(count))).isEmpty();
        inbox().setUnendedStarts(BILLING, ids(count), 0);
        assertThat(inbox().unendedStarts(BILLING, ids(count))).isEmpty();
    }

    @NoneOneAndMany
    default void busyIdsAreThoseOfOpenTransactions(int count) throws Exception {
        List<String> open = first(count, List.of(id(1), id(MANY - 1)));
        handle(BILLING, ids(1), List.of());

        inbox().transact(transaction -> {
            transaction.claim(BILLING, open, List.of());
            assertSet(inbox().busy(BILLING, ids(MANY)), open);
            assertThat(inbox().busy(SHIPPING, ids(count))).isEmpty();
        });

        assertThat(rows("outbox_inbox")).isEqualTo(1 + open.size());
    }

    @ParameterizedTest(name = "{0} rows")
    @ValueSource(ints = {0, 1, OVER_A_THOUSAND})
    default void purgeForgetsOnlyWhatHasOutlivedItsRetention(int count) throws Exception {
        Subscriber expired = new Subscriber("billing", SLACK.negated());
        handle(expired, ids(count), List.of());
        inbox().setUnendedStarts(expired, ids(1), 1);
        handle(new Subscriber("billing", SLACK), List.of(id(count)), List.of());

        await().pollInSameThread().pollDelay(Duration.ZERO).until(() -> !inbox().purge());

        assertSet(unhandled(BILLING, ids(count + 1)), ids(count));
        assertThat(inbox().unendedStarts(BILLING, ids(1))).isEmpty();
    }
}
