-- name: correlation_id
-- json_text takes the start of what follows a name in JSON, and gives the text value there. See JsonTexts.
{json_text SUBSTRING(m.properties FROM NULLIF(POSITION('"correlationId"' IN m.properties), 0) + 15 FOR 300)}

-- name: causation_id
{json_text SUBSTRING(m.headers FROM NULLIF(POSITION('"causation-id"' IN m.headers), 0) + 14 FOR 300)}

-- name: named_columns
exchange, routing_key, message_id, ordering_key, correlation_id, causation_id

-- name: names
-- These are the values of named_columns for a row that holds a whole message.
m.exchange, m.routing_key, m.message_id, m.ordering_key, {correlation_id} AS correlation_id, {causation_id} AS causation_id

-- name: actions.insert
INSERT INTO outbox_action_log (done_at, expires_at, kind, actor, reason, subject, messages)
VALUES ({now}, {now_plus :retention}, :kind, :actor, :reason, :subject, :messages);

-- name: actions.add_messages
UPDATE outbox_action_log SET messages = messages + :messages, expires_at = {now_plus :retention} WHERE id = :id;

-- name: actions.list
SELECT id, done_at, kind, actor, reason, subject, messages FROM outbox_action_log
WHERE id < :before ORDER BY id DESC LIMIT :limit;

-- name: cancel.lock
SELECT id FROM outbox_message {primary} WHERE id {in_list} ORDER BY id FOR UPDATE;

-- name: history.cancelled
INSERT INTO outbox_message_log (happened_at, expires_at, kind, action_id, due_at, {named_columns})
SELECT {now}, {now_plus :retention}, :kind, :action, m.deliver_at, {names} FROM outbox_message m {primary} WHERE m.id {in_list};

-- name: history.unparked
-- The parked row is about to go, so this keeps what it said. Without an id, no discard could find the error again.
INSERT INTO outbox_message_log (happened_at, expires_at, kind, action_id, parked_id, parked_at, cause, attempts, error,
    subscription, {named_columns})
SELECT {now}, {now_plus :retention}, :kind, :action, m.id, m.parked_at, m.cause, m.attempts,
    CASE WHEN m.message_id <> '' THEN LEFT(m.error, 1000) END, m.subscription, {names}
FROM outbox_parked m {primary} WHERE m.id {in_list} ORDER BY m.id;

-- name: history.discarded
-- A discard leaves an inbox row, which would pass for a handled message if it outlived this one.
INSERT INTO outbox_message_log (happened_at, expires_at, kind, action_id, parked_id, parked_at, cause, attempts,
    subscription, {named_columns})
SELECT {now}, GREATEST({now_plus :retention}, {now_plus (COALESCE(m.retention_millis, 0) + 60000) * 1000}), :kind, :action,
    m.id, m.parked_at, m.cause, m.attempts, m.subscription, {names}
FROM outbox_parked m {primary} WHERE m.id {in_list} ORDER BY m.id;

-- name: history.subscription_failed
INSERT INTO outbox_message_log (happened_at, expires_at, kind, due_at, attempts, error, subscription, {named_columns})
VALUES ({now}, {now_plus :retention}, 'FAILED', {now_plus :delay}, :attempts, :error, :subscription,
    :exchange, :routingKey, :id, :key, :correlation, :causation);

-- name: history.relay_failed
INSERT INTO outbox_message_log (happened_at, expires_at, kind, due_at, attempts, error, {named_columns})
SELECT {now}, {now_plus :retention}, 'FAILED', h.due_at, h.attempts, LEFT(h.error, 1000), {names}
FROM outbox_relay_hold h {primary} JOIN outbox_message m {primary} ON m.id = h.head_id
WHERE h.id {in_list} AND h.attempts > 0 AND m.message_id <> '';

-- name: history.first_expired
(SELECT '$1' AS name FROM outbox_$1 WHERE expires_at < {now} ORDER BY expires_at LIMIT 1)

-- name: history.expired_tables
{history.first_expired action_log} UNION ALL {history.first_expired message_log}
UNION ALL {history.first_expired original_message} UNION ALL {history.first_expired sent_message};

-- name: history.lock_expired
FROM outbox_$1 m {index outbox_$1_expiry} WHERE expires_at < {now} ORDER BY expires_at LIMIT :limit FOR UPDATE SKIP LOCKED

-- name: history.lock_expired_action_log
SELECT id, expires_at, 0 AS bytes {history.lock_expired action_log};

-- name: history.lock_expired_message_log
SELECT id, expires_at, 0 AS bytes {history.lock_expired message_log};

-- name: history.lock_expired_original_message
SELECT id, expires_at, {bytes} AS bytes {history.lock_expired original_message};

-- name: history.lock_expired_sent_message
SELECT id, expires_at, {bytes} AS bytes {history.lock_expired sent_message};
