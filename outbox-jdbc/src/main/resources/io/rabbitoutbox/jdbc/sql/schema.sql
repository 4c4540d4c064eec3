-- name: schema.format
-- The first revision has no column for its number, so this cannot name the columns.
SELECT * FROM outbox_format ORDER BY version DESC;

-- name: schema.find
SELECT schema_name AS name FROM information_schema.schemata WHERE schema_name = ?;

-- name: server_run.read
SELECT {server_run};

-- name: server_run.start
INSERT INTO outbox_server_run (id, token)
SELECT 1, CAST(:token AS bigint) WHERE NOT EXISTS (SELECT 1 FROM outbox_server_run);

-- name: ids.highest_elsewhere
-- A hold has the id of an outbox row, and its head may be a parked row that a replay puts back with its old id.
-- Kept messages are resent in the order of their ids in the outbox.
SELECT GREATEST(
    (SELECT COALESCE(MAX(GREATEST(id, head_id - 1, CASE WHEN due_at IS NULL THEN head_id ELSE 0 END)), 0) FROM outbox_relay_hold),
    COALESCE((SELECT MAX(id) FROM outbox_sent_message), 0));

-- name: ids.younger_but_lower
-- A sequence that has caught up again shows in a row that is younger than a hold but has no higher id.
SELECT COUNT(*)
FROM (SELECT m.id, m.created_at FROM outbox_message m {index outbox_message_line}
      WHERE m.hold_id IS NULL AND m.deliver_at IS NULL ORDER BY {fixed m.hold_id, m.deliver_at,} m.id LIMIT 1) oldest,
     (SELECT id, created_at FROM outbox_relay_hold ORDER BY id DESC LIMIT 1) newest
WHERE oldest.id <= newest.id AND oldest.created_at > newest.created_at;

-- name: ids.keys_in_use
SELECT ordering_key FROM outbox_message WHERE ordering_key <> ''
UNION SELECT ordering_key FROM outbox_relay_hold WHERE ordering_key <> ''

-- name: ids.lock_mark
-- Where a transaction cannot lock a table, ids.lock_out_writers locks the keys in use, and marks them with this time.
TIMESTAMP '1970-01-02 00:00:00'

-- name: ids.no_open_writer
-- A row must not move while an open transaction may have drawn a low id for a later row of its key.
(ordering_key IS NULL OR ordering_key = ''
    OR {exactly ordering_key} IN (SELECT k.ordering_key FROM outbox_key k WHERE k.used_at = {ids.lock_mark}))

-- name: ids.last_old_row
SELECT created_at FROM outbox_message WHERE id >= :next ORDER BY id DESC LIMIT 1;

-- name: ids.move_younger_rows
UPDATE outbox_message SET id = id + :highest WHERE id > 0 AND id < :next AND created_at > :time AND {ids.no_open_writer};

-- name: ids.move_rows_in_no_hold
UPDATE outbox_message SET id = id + :highest WHERE id > 0 AND id <= :highest AND hold_id IS NULL AND {ids.no_open_writer};

-- name: ids.end_leases
UPDATE outbox_lease SET epoch = epoch + 1;
