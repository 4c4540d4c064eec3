-- name: correlation_id
-- json_text takes the start of what follows a name in JSON, and gives the text value there. See JsonTexts.
{json_text SUBSTRING(m.properties FROM NULLIF(POSITION('"correlationId"' IN m.properties), 0) + 15 FOR 300)}

-- name: causation_id
{json_text SUBSTRING(m.headers FROM NULLIF(POSITION('"causation-id"' IN m.headers), 0) + 14 FOR 300)}

-- name: message_type
{json_text SUBSTRING(m.properties FROM NULLIF(POSITION('"type"' IN m.properties), 0) + 6 FOR 300)}

-- name: own_id
-- A received message's own id is in its properties if its subscription knows it by another. A discard needs all of it,
-- so this gives the JSON from there on, with room for an escape for each character.
SUBSTRING(m.properties FROM NULLIF(POSITION('"id":' IN m.properties), 0) + 5 FOR 1600)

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
{unflushed}INSERT INTO outbox_message_log (happened_at, expires_at, kind, due_at, attempts, error, subscription, {named_columns})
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

-- name: history.resent
INSERT INTO outbox_message_log (happened_at, expires_at, kind, action_id, {named_columns})
SELECT {now}, {now_plus :retention}, :kind, :action, {named_columns} FROM outbox_sent_message m {primary}
WHERE m.id {in_list} ORDER BY m.id;

-- name: forget.find_errors
-- These three only find the rows, because on InnoDB a searching write can scan a small table and wait for its other rows.
SELECT id, message_id FROM outbox_message_log {index outbox_message_log_id} WHERE message_id {in_list} AND error IS NOT NULL;

-- name: forget.find_original_message
SELECT id, mended_id AS message_id FROM outbox_original_message {index outbox_original_message_id} WHERE mended_id {in_list};

-- name: forget.find_sent_message
SELECT id, message_id FROM outbox_sent_message {index outbox_sent_message_id}
WHERE message_id {in_list} AND message_id NOT IN {no_id};

-- name: forget.errors
UPDATE outbox_message_log {primary} SET error = NULL WHERE id {in_list};

-- name: mend.next
SELECT id, {heap_bytes} AS bytes FROM outbox_parked m {primary}
WHERE <filter> AND id > :after AND id <= :upTo ORDER BY id LIMIT :limit;

-- name: mend.load
SELECT id, row_id, hold_id, cause, subscription, {message_columns} FROM outbox_parked WHERE id {in_list} ORDER BY id;

-- name: mend.keep_originals
-- This is no batch of statements, because MariaDB's bulk protocol does not take an INSERT with a SELECT.
INSERT INTO outbox_original_message (id, expires_at, mended_id, {message_columns})
SELECT id, {now_plus ?}, CASE /*repeat */ WHEN id = ? THEN {as_text ?} /*end*/ END, {message_columns}
FROM outbox_parked {primary} WHERE id IN (/*repeat*/ ? /*end*/);

-- name: mend.to_relay_hold
INSERT INTO outbox_message ({message_columns}, id, hold_id, from_library)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, TRUE) /*end*/;

-- name: mend.to_subscription_hold
INSERT INTO outbox_held_message ({message_columns}, id, hold_id) VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) /*end*/;

-- name: mend.original
SELECT {message_columns} FROM outbox_original_message WHERE id = :id AND expires_at >= {now};

-- name: sent.insert
-- The statement that includes this goes on with the expiry and the rows, which it calls m.
INSERT INTO outbox_sent_message (id, created_at, sent_at, {named_columns}, content_type, headers, properties, payload, expires_at)
SELECT m.id, m.created_at, {now}, {names}, m.content_type, m.headers, m.properties, m.payload,

-- name: relay.keep
{sent.insert} {now_plus :retention} FROM outbox_message m {primary} WHERE m.id {in_list};

-- name: sent.matching
-- A resend's own copies are left out. They would come again, and behind later messages of their keys.
FROM outbox_sent_message m <index>
WHERE <filter> AND m.id BETWEEN :from AND :to AND COALESCE(POSITION('"resent":true' IN m.properties), 0) = 0

-- name: sent.list
SELECT m.id, m.message_id, m.exchange, m.routing_key, m.ordering_key, m.sent_at, OCTET_LENGTH(m.payload) AS payload_bytes,
    {heap_bytes} AS bytes
{sent.matching} ORDER BY <order> LIMIT :limit;

-- name: sent.count
SELECT COUNT(*) AS total, MAX(m.id) AS last_id {sent.matching};

-- name: sent.first_id_after
SELECT id FROM outbox_sent_message {primary} WHERE id > :after ORDER BY id LIMIT 1;

-- name: sent.bounds
SELECT {now} AS db_time, (SELECT MAX(id) FROM outbox_sent_message) AS last_id;

-- name: sent.load
SELECT {message_columns}, {id_seed} FROM outbox_sent_message m {primary} WHERE m.id {in_list} ORDER BY m.id;
