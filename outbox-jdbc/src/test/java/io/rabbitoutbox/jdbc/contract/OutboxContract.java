package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.RelayStore.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Enqueueing and cancelling. */
interface OutboxContract extends Fixture {
    @ParameterizedTest(name = "{0} rows")
    @ValueSource(ints = {0, 1, OVER_A_THOUSAND})
    default void insertKeepsTheOrderOfItsMessages(int count) {
        enqueue(count, n -> message(count - n));

        List<Row> rows = fresh(lease());
        assertThat(messageIds(rows)).isEqualTo(times(count, n -> id(count - n)));
        assertThat(rows.stream().map(Row::orderingKey).toList()).isEqualTo(times(count, n -> key(count - n)));
    }

    @NoneOneAndMany
    default void insertIsUndoneWithItsTransaction(int count) throws SQLException {
        try (Connection connection = pool().getConnection()) {
            connection.setAutoCommit(false);
            insert(connection, times(count, this::message));
            assertThat(timetable().outboxIds()).isEmpty();
            connection.rollback();
        }

        assertThat(timetable().outboxIds()).isEmpty();
    }

    @ParameterizedTest(name = "{0} bytes")
    @ValueSource(ints = {0, 256, 3 << 20})
    default void insertKeepsEveryPartOfAMessage(int bytes) {
        Message message = awkwardMessage(bytes);

        List<Long> rows = enqueue(1, n -> message);

        assertSameMessage(decoded(relay().load(rows).get(rows.get(0))), message);
        assertThat(fresh(lease()).get(0).content() == null).isEqualTo(bytes > RelayStore.INLINE_BYTES);
    }

    @Test
    default void insertKeepsTheDelayRungAndDoesNotSchedule() {
        commit(connection -> {
            ports().outbox().insert(connection, List.of(new Outgoing(message(0).withDelay(HOUR), HOUR)));
            return 1;
        });

        assertThat(fresh(lease()).get(0).content().decode(100).rung()).isEqualTo(HOUR);
    }

    @NoneOneAndMany
    default void cancelDeletesTheScheduledRowsOfExactlyThatId(int count) {
        enqueue(1, n -> message(0));
        List<Long> others = enqueue(
                2, n -> message(0).withId(n == 0 ? id(0) + " " : "M-10000").withDelay(HOUR));
        enqueue(count, n -> message(0).withDelay(HOUR));

        boolean cancelled = commit(connection -> ports().outbox().cancel(connection, id(0)));

        assertThat(cancelled).isEqualTo(count > 0);
        assertThat(timetable().outboxIds()).isEqualTo(others);
    }
}
