package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Claims ids and looks for holds in one round trip. */
final class PostgresInboxClaims extends InboxClaims {
    private static final String CLAIM_MANY = """
            INSERT INTO outbox_inbox (subscription, message_id, expires_at, unfinished)
            SELECT ?, unnest(CAST(? AS text[])), {now + ?}, ? ON CONFLICT DO NOTHING RETURNING message_id""";

    /** Cheaper to bind and to run than an array of one. */
    private static final String CLAIM_ONE = CLAIM_MANY.replace("unnest(CAST(? AS text[]))", "?");

    /**
     * The server limits the wait, and gives the handler its usual limit back. The driver's timeout is a cancel, which
     * would also make the commit stop waiting for a synchronous standby and pass for done. AND CHAIN would begin nothing
     * after a refused commit, and in the simple protocol the claim would then commit by itself.
     */
    private static final String COMMIT_AND_CLAIM = """
            COMMIT;
            BEGIN;
            WITH brief AS (SELECT current_setting('lock_timeout') AS usual, set_config('lock_timeout', '100ms', true))
            INSERT INTO outbox_inbox (subscription, message_id, expires_at) SELECT ?, ?, {now + ?} FROM brief
            ON CONFLICT DO NOTHING RETURNING message_id, set_config('lock_timeout', (SELECT usual FROM brief), true)""";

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

    @Override
    Optional<InboxStore.Claim> commitAndClaim(
            Connection connection, Subscriber subscriber, String id, List<String> keys) throws SQLException {
        if (!toleratesCommitAsSql(connection)) {
            return super.commitAndClaim(connection, subscriber, id, keys);
        }
        Plain claim =
                new Plain(dialect).sql(COMMIT_AND_CLAIM, subscriber.name(), id, Dialect.micros(subscriber.retention()));
        return Optional.of(run(connection, claim, subscriber, keys));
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

    /** The standard driver does, unless it keeps savepoints of its own. A wrapper may track transactions itself. */
    private static boolean toleratesCommitAsSql(Connection connection) throws SQLException {
        Connection driver = connection.unwrap(Connection.class);
        try {
            return String.valueOf(driver.getClass().getMethod("getAutosave").invoke(driver))
                    .equals("NEVER");
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }
}
