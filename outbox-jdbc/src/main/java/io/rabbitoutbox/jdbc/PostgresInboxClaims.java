package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Claims ids and looks for holds in one round trip. */
final class PostgresInboxClaims extends InboxClaims {
    private static final String CLAIM_MANY = """
            INSERT INTO outbox_inbox (subscription, message_id, expires_at, unfinished)
            SELECT ?, unnest(CAST(? AS text[])), {now + ?}, ? ON CONFLICT DO NOTHING RETURNING message_id""";

    /** Cheaper to bind and to run than an array of one. */
    private static final String CLAIM_ONE = CLAIM_MANY.replace("unnest(CAST(? AS text[]))", "?");

    /** Procedures cannot end a transaction that is open. A rollback to a savepoint could undo a later mark. */
    private static final Set<String> TRANSACTION_CONTROL =
            Set.of("COMMIT", "END", "ROLLBACK", "ABORT", "PREPARE", "SAVEPOINT");

    PostgresInboxClaims(Dialect dialect) {
        super(dialect, true);
    }

    @Override
    boolean keepsTransaction(String firstWord) {
        return !TRANSACTION_CONTROL.contains(firstWord);
    }

    @Override
    InboxStore.Claim insert(
            Connection connection,
            Subscriber subscriber,
            List<String> ids,
            List<String> keys,
            int waitSeconds,
            int mark)
            throws SQLException {
        Plain claim = new Plain(dialect)
                .sql(
                        ids.size() == 1 ? CLAIM_ONE : CLAIM_MANY,
                        subscriber.name(),
                        ids.size() == 1 ? ids.get(0) : ids.toArray(String[]::new),
                        Dialect.micros(subscriber.retention()),
                        mark);
        return run(connection, claim.within(waitSeconds), subscriber, keys);
    }

    private static InboxStore.Claim run(Connection connection, Plain claim, Subscriber subscriber, List<String> keys)
            throws SQLException {
        if (!keys.isEmpty()) {
            claim.sql(
                    "; SELECT ordering_key FROM outbox_subscription_hold WHERE subscription = ? AND ordering_key = ANY(?)",
                    subscriber.name(),
                    keys.toArray(String[]::new));
        }
        List<Set<String>> results = claim.texts(connection);
        return new InboxStore.Claim(results.get(0), keys.isEmpty() ? Set.of() : results.get(1), Set.of());
    }
}
