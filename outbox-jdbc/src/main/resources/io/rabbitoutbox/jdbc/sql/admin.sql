-- name: error_pattern
-- This is the first line of the error with # for each number, UUID or date. It forms groups and finds their members.
REGEXP_REPLACE({first_line}, '[0-9a-f-]*[0-9][0-9a-f-]*', '#')

-- name: contains_text
(POSITION(LOWER({as_text :TEXT}) IN LOWER(CONCAT_WS(' ', m.error, m.exchange, m.routing_key, m.headers))) > 0
    OR POSITION({as_text :TEXT} IN CONCAT_WS(' ', m.subscription, m.message_id, m.ordering_key)) > 0
    OR POSITION(:TEXT_BYTES IN SUBSTRING(m.payload FROM 1 FOR 4096)) > 0)

-- name: parked.list
SELECT id, cause, subscription, message_id, exchange, routing_key, ordering_key, hold_id, attempts, error, parked_at,
    OCTET_LENGTH(payload) AS payload_bytes
FROM outbox_parked m WHERE <filter> AND id > :after ORDER BY id LIMIT :limit;

-- name: parked.count
SELECT COUNT(*) FROM outbox_parked m WHERE <filter>;

-- name: parked.groups
-- The length tells apart exchanges that differ in trailing spaces, as a filter does and MySQL's collation does not.
SELECT cause, subscription, exchange, shape, MIN(first_line) AS example, COUNT(*) AS total, MAX(id) AS last_id,
    MAX(parked_at) AS last_parked_at
FROM (SELECT id, parked_at, cause, subscription, exchange, {first_line} AS first_line, {error_pattern} AS shape
      FROM outbox_parked m WHERE <filter>) matching
GROUP BY cause, subscription, exchange, CHAR_LENGTH(exchange), shape ORDER BY COUNT(*) DESC, MIN(id) LIMIT :limit;

-- name: parked.message
SELECT {message_columns} FROM outbox_parked WHERE id = :id;

-- name: parked.lock
SELECT id, {bytes} AS bytes, hold_id, subscription, message_id, {own_id} AS own_id, retention_millis, parked_at,
    {now} AS db_time
FROM outbox_parked m {primary} WHERE <filter> AND id > :after AND id <= :upTo ORDER BY id LIMIT :limit FOR UPDATE;

-- name: replay.to_relay_hold
-- The row gets its old id, which puts it ahead of the rows that wait for it.
INSERT INTO outbox_message (id, hold_id, from_library, {message_columns})
SELECT row_id, hold_id, TRUE, {message_columns} FROM outbox_parked {primary} WHERE id {in_list} ORDER BY id;

-- name: replay.to_outbox
-- A message that was captured from another client may have no id.
INSERT INTO outbox_message (from_library, {message_columns})
SELECT TRUE, exchange, routing_key, COALESCE(message_id, CONCAT({as_text :stem}, id)), ordering_key, content_type,
    headers, properties, payload
FROM outbox_parked {primary} WHERE id {in_list} ORDER BY id;

-- name: replay.create_holds
-- Negative ids cannot clash with generated ones, and come first in a hold.
INSERT INTO outbox_subscription_hold (id, head_id, subscription, message_id, due_at)
SELECT -id, -id, subscription, message_id, parked_at FROM outbox_parked {primary} WHERE id {in_list};

-- name: replay.to_subscription_hold
INSERT INTO outbox_held_message (id, hold_id, {message_columns})
SELECT -id, COALESCE(hold_id, -id), {message_columns} FROM outbox_parked {primary} WHERE id {in_list};

-- name: replay.resume_subscription_hold
UPDATE outbox_subscription_hold SET due_at = {now}, head_id = :head, attempts = 0, error = NULL WHERE id = :id;

-- name: monitor.backlog
-- This is one statement, so that a message that moves from one kind to another is counted exactly once.
SELECT {now} AS db_time,
    (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_message m {index outbox_message_line}
     WHERE m.hold_id IS NULL AND m.deliver_at IS NULL
     ORDER BY {fixed m.hold_id, m.deliver_at,} m.id LIMIT :cap) capped) AS fresh,
    (SELECT m.created_at FROM outbox_message m {index outbox_message_line}
     WHERE m.hold_id IS NULL AND m.deliver_at IS NULL
     ORDER BY {fixed m.hold_id, m.deliver_at,} m.id LIMIT 1) AS fresh_since,
    (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_message m {index outbox_message_line}
     WHERE m.hold_id IS NOT NULL ORDER BY m.hold_id, m.deliver_at, m.id LIMIT :cap) capped) AS waiting,
    (SELECT GREATEST(m.created_at, COALESCE(m.deliver_at, m.created_at)) FROM outbox_message m {index outbox_message_line}
     WHERE m.hold_id IS NOT NULL ORDER BY m.hold_id, m.deliver_at, m.id LIMIT 1) AS waiting_since,
    (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_message m {index outbox_message_line}
     WHERE m.hold_id IS NULL AND m.deliver_at <= {now}
     ORDER BY {fixed m.hold_id,} m.deliver_at, m.id LIMIT :cap) capped) AS due,
    (SELECT GREATEST(m.created_at, m.deliver_at) FROM outbox_message m {index outbox_message_line}
     WHERE m.hold_id IS NULL AND m.deliver_at <= {now}
     ORDER BY {fixed m.hold_id,} m.deliver_at, m.id LIMIT 1) AS due_since,
    (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_message m {index outbox_message_line}
     WHERE m.hold_id IS NULL AND m.deliver_at > {now} LIMIT :cap) capped) AS scheduled,
    (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_parked LIMIT :cap) capped) AS parked,
    (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_held_message LIMIT :cap) capped) AS held;

-- name: monitor.relay_hosts
SELECT name, host FROM outbox_relay WHERE host IS NOT NULL;

-- name: monitor.relay_keys
SELECT NULL AS subscription, h.ordering_key, h.attempts, h.error, h.created_at, h.due_at, h.id,
    (SELECT m.message_id FROM outbox_message m WHERE m.id = h.head_id) AS message_id
FROM outbox_relay_hold h WHERE h.ordering_key IS NOT NULL AND h.id > :after ORDER BY h.id LIMIT :limit;

-- name: monitor.subscription_keys
SELECT subscription, ordering_key, attempts, error, created_at, due_at, id, message_id
FROM outbox_subscription_hold WHERE ordering_key IS NOT NULL AND id > :after ORDER BY id LIMIT :limit;

-- name: monitor.key_count
SELECT (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_relay_hold WHERE ordering_key IS NOT NULL LIMIT :cap) capped)
    + (SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_subscription_hold WHERE ordering_key IS NOT NULL LIMIT :cap) capped);

-- name: monitor.failing_destinations
SELECT m.exchange, m.routing_key, MIN(h.error) AS error, COUNT(*) AS total, MAX(h.attempts) AS attempts, MIN(h.due_at) AS due_at
FROM (SELECT head_id, error, attempts, due_at FROM outbox_relay_hold
      WHERE due_at IS NOT NULL AND error IS NOT NULL ORDER BY id LIMIT 1000) h
JOIN outbox_message m {primary} ON m.id = h.head_id
GROUP BY m.exchange, m.routing_key ORDER BY COUNT(*) DESC, MIN(m.id) LIMIT 20;

-- name: monitor.parked_head
SELECT id, message_id FROM outbox_parked WHERE hold_id = :hold AND subscription <is_null>;

-- name: monitor.rows_in_relay_hold
SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_message {index outbox_message_line} WHERE hold_id = :hold LIMIT :cap) capped;

-- name: monitor.rows_in_subscription_hold
SELECT COUNT(*) FROM (SELECT 1 AS one FROM outbox_held_message WHERE hold_id = :hold LIMIT :cap) capped;

-- name: monitor.parked_by_cause
-- The order makes the planner use the index, where it would hope to reach the cap early in a scan.
/*repeat UNION ALL*/
SELECT cause, COUNT(*) AS total
FROM (SELECT m.cause FROM outbox_parked m {index outbox_parked_cause}
      WHERE m.cause = ? ORDER BY {fixed m.cause,} m.id LIMIT ?) capped GROUP BY cause /*end*/;

-- name: monitor.scheduled
SELECT m.id, m.message_id, m.exchange, m.routing_key, m.ordering_key, m.deliver_at
FROM outbox_message m {index outbox_message_line}
WHERE m.hold_id IS NULL AND m.deliver_at > {now} AND m.deliver_at >= :at AND (m.deliver_at > :at OR m.id > :after)
ORDER BY {fixed m.hold_id,} m.deliver_at, m.id LIMIT :limit;

-- name: diagnostics.parking_subscriptions
SELECT DISTINCT subscription FROM (SELECT subscription FROM outbox_parked ORDER BY id DESC LIMIT 1000) latest
WHERE subscription IS NOT NULL;

-- name: diagnostics.parked_ranges
SELECT MIN(id) AS first_id, MAX(id) AS last_id, COUNT(*) AS total, SUM(MOD(id, 10000)) AS id_sum
FROM outbox_parked WHERE id <= :upTo GROUP BY id - MOD(id, 10000) ORDER BY first_id;

-- name: diagnostics.parked_errors
-- The pattern is costly, so it is worked out once for each distinct line.
SELECT cause, subscription, exchange, error, {error_pattern} AS shape, total, last_id, last_parked_at
FROM (SELECT cause, subscription, exchange, error, COUNT(*) AS total, MAX(id) AS last_id, MAX(parked_at) AS last_parked_at
      FROM (SELECT id, parked_at, cause, subscription, exchange, {first_line} AS error FROM outbox_parked m {primary}
            WHERE id BETWEEN :first AND :last AND <filter>) matching
      GROUP BY cause, subscription, exchange, CHAR_LENGTH(exchange), error) m;

-- name: diagnostics.relay_retries
SELECT COUNT(*) FROM outbox_relay_hold h WHERE {waiting.in_relay};

-- name: diagnostics.subscription_retries
SELECT COUNT(*) FROM outbox_subscription_hold h WHERE {waiting.in_subscription};

-- name: diagnostics.next_subscription
-- This reads one index entry for each name, where DISTINCT would read the whole inbox.
SELECT subscription FROM outbox_inbox WHERE subscription > :after ORDER BY subscription LIMIT 1;

-- name: diagnostics.destinations
SELECT DISTINCT exchange FROM (SELECT exchange FROM outbox_message ORDER BY id LIMIT 1000) oldest ORDER BY exchange;

-- name: diagnostics.find_scheduled
SELECT m.id FROM outbox_message m {index outbox_message_cancel}
WHERE m.hold_id IS NULL AND m.deliver_at > {now} AND m.message_id = {as_text :id} LIMIT 1;

-- name: diagnostics.id_step
SELECT 1;

-- name: timetable.waits
SELECT 'SCHEDULED' AS kind, id, deliver_at AS due_at, {now} AS db_time FROM outbox_message WHERE deliver_at IS NOT NULL
UNION ALL SELECT 'RELAY_HOLD', id, due_at, {now} FROM outbox_relay_hold WHERE due_at IS NOT NULL
UNION ALL SELECT 'SUBSCRIPTION_HOLD', id, due_at, {now} FROM outbox_subscription_hold WHERE due_at IS NOT NULL;

-- name: timetable.move_message
UPDATE outbox_message SET deliver_at = :dueAt WHERE id = :id;

-- name: timetable.move_hold
UPDATE $1 SET due_at = :dueAt WHERE id = :id;

-- name: timetable.clear
DELETE FROM $1;

-- name: timetable.outbox_ids
SELECT id FROM outbox_message ORDER BY id;
