-- name: now
CURRENT_TIMESTAMP

-- name: now_plus
DATEADD(MICROSECOND, CAST($1 AS BIGINT), CURRENT_TIMESTAMP)

-- name: slot
COALESCE(ORA_HASH(m.ordering_key), m.id)

-- name: first_line
REGEXP_REPLACE(LEFT(m.error, 200), CONCAT(CHAR(10), '.*'), '', 'n')

-- name: json_text
LEFT(REGEXP_SUBSTR($1, '^[^",]+"([^"]+)', 1, 1, '', 1), 255)

-- name: index
USE INDEX ($1)

-- name: server.settings
SELECT SETTING_VALUE FROM INFORMATION_SCHEMA.SETTINGS WHERE SETTING_NAME = 'WRITE_DELAY' AND DATABASE_PATH() IS NOT NULL;

-- name: transaction.lock_timeout
SELECT LOCK_TIMEOUT() AS millis;

-- name: session.read
SELECT NULL AS role, CURRENT_SCHEMA AS place;

-- name: enqueue.lock_keys
MERGE INTO outbox_key (ordering_key, used_at) KEY (ordering_key) VALUES /*repeat*/ (?, {now}) /*end*/;

-- name: relay.fresh
SELECT (SELECT h.id FROM outbox_relay_hold h WHERE h.ordering_key = m.ordering_key) AS held_by, {relay_columns}
FROM outbox_message m USE INDEX (outbox_message_line)
WHERE m.hold_id IS NULL AND m.deliver_at IS NULL AND {server_run} = <server_run> <owned>
    AND m.id >= <from> AND (<ranges>) AND m.id + 0 NOT IN (<skipped>)
ORDER BY m.hold_id, m.deliver_at, m.id LIMIT <limit>;

-- name: relay.rows_of_one_hold
-- With a list of holds, H2 would sort all of their rows.
SELECT m.hold_id AS held_by, {relay_columns}
FROM outbox_message m USE INDEX (outbox_message_line)
WHERE m.hold_id = :hold AND m.deliver_at IS NULL AND m.id >= :from ORDER BY m.hold_id, m.deliver_at, m.id LIMIT :limit;

-- name: ids.next
SELECT MAX(identity_base) FROM information_schema.columns
WHERE UPPER(table_name) = UPPER(:name) AND table_schema = COALESCE(:schema, CURRENT_SCHEMA);

-- name: ids.lock_out_writers
MERGE INTO outbox_key (ordering_key, used_at) KEY (ordering_key)
SELECT ordering_key, {ids.lock_mark} FROM ({ids.keys_in_use}) k ORDER BY 1;

-- name: ids.raise
-- This does not commit, so the keys stay locked until the next id is a high one.
ALTER TABLE $1 ALTER COLUMN id RESTART WITH <id>;
