-- name: now
UTC_TIMESTAMP(6)

-- name: now_plus
(UTC_TIMESTAMP(6) + INTERVAL $1 MICROSECOND)

-- name: slot
COALESCE(CRC32(m.ordering_key), m.id)

-- name: first_line
-- The collation ignores trailing spaces, so lines that differ only in those must be one group everywhere.
RTRIM(SUBSTRING_INDEX(LEFT(m.error, 200), _utf8mb4 x'0A', 1))

-- name: json_text
LEFT(NULLIF(SUBSTRING_INDEX(REGEXP_SUBSTR($1, '^[^",]+"[^"]+'), '"', -1), ''), 255)

-- name: in_list
IN (<list>)

-- name: index
-- On a small table the optimiser prefers a scan, which would wait for every writer's uncommitted row.
FORCE INDEX ($1)

-- name: primary
FORCE INDEX (PRIMARY)

-- name: fixed
-- MariaDB sorts every matching row if the order names a column that is fixed to null or to a text.

-- name: exactly
CAST($1 AS BINARY)

-- name: as_text
CONVERT($1 USING utf8mb4) COLLATE utf8mb4_bin

-- name: server_run
-- The upper bits of UUID_SHORT are the server's id and the second in which it started. The nodes of a cluster can have
-- both in common, hence the address. The limit has the number computed only once.
(SELECT run FROM (SELECT CAST((UUID_SHORT() >> 24) ^ (CRC32(CONCAT(@@hostname, ':', @@port)) << 30) AS SIGNED) AS run
                  LIMIT 1) server_run)

-- name: delete_by_ids
-- For a list, even a forced index is scanned whole when the table is small. A join looks each id up.
DELETE m FROM JSON_TABLE(CONVERT(:ids USING utf8mb4), '$[*]' COLUMNS (id BIGINT PATH '$')) ids
STRAIGHT_JOIN $1 m FORCE INDEX (PRIMARY) ON m.id = ids.id;

-- name: server.settings
SHOW VARIABLES WHERE Variable_name IN ('version', 'log_bin', 'binlog_format', 'innodb_snapshot_isolation',
    'wsrep_on', 'group_replication_single_primary_mode', 'auto_increment_increment');

-- name: transaction.begin
-- Safe updates would refuse the deletes that join a list of ids.
SET @rabbitoutbox_wait = @@SESSION.wait_timeout, @rabbitoutbox_safe = @@SESSION.sql_safe_updates,
    SESSION sql_safe_updates = 0, SESSION wait_timeout = {idle_seconds};

-- name: transaction.restore
SET SESSION wait_timeout = @rabbitoutbox_wait, SESSION sql_safe_updates = @rabbitoutbox_safe;

-- name: transaction.begin_with_lock_timeout
{transaction.begin}, @rabbitoutbox_locks = @@SESSION.innodb_lock_wait_timeout, SESSION innodb_lock_wait_timeout = 1;

-- name: transaction.restore_with_lock_timeout
{transaction.restore}, SESSION innodb_lock_wait_timeout = @rabbitoutbox_locks;

-- name: session.read
-- MySQL gives its roles quoted, as SET ROLE takes them, and MariaDB gives one bare name or null.
SELECT CASE WHEN VERSION() NOT LIKE '%MariaDB%' THEN {as_text CURRENT_ROLE()}
    ELSE COALESCE(CONCAT('`', REPLACE({as_text CURRENT_ROLE()}, '`', '``'), '`'), 'NONE') END AS role,
    {as_text DATABASE()} AS place;

-- name: statement.errors
SHOW ERRORS;

-- name: statement.kill
KILL QUERY <id>;

-- name: enqueue.lock_keys
-- This always changes the row. Locks do not reach across a cluster's nodes, but two changes of one row conflict.
{latest}INSERT INTO outbox_key (ordering_key) VALUES /*repeat*/ (?) /*end*/ ON DUPLICATE KEY UPDATE used_at = {now};

-- name: payload.limit
SELECT @@max_allowed_packet AS bytes;

-- name: payload.start
SET @rabbitoutbox_payload = CAST(? AS BINARY);

-- name: payload.append
SET @rabbitoutbox_payload = CONCAT(@rabbitoutbox_payload, CAST(? AS BINARY));

-- name: payload.free
SET @rabbitoutbox_payload = NULL;

-- name: relay.fresh
-- Adding zero keeps the optimiser from making a range of every gap between the skipped ids.
-- This joins the holds, because MariaDB caches a subquery's answer for keys that differ in trailing spaces.
SELECT h.id AS held_by, {relay_columns}
FROM outbox_message m FORCE INDEX (outbox_message_line)
LEFT JOIN outbox_relay_hold h ON h.ordering_key = m.ordering_key
WHERE m.hold_id IS NULL AND m.deliver_at IS NULL AND {server_run} = <server_run> <owned>
    AND m.id >= <from> AND (<ranges>) AND m.id + 0 NOT IN (<skipped>)
ORDER BY m.id LIMIT <limit>;

-- name: relay.table_users
-- This counts the running statements of all logins, and needs no privilege but one on the table.
SHOW OPEN TABLES WHERE LOWER(`Table`) = {as_text :table} AND LOWER(`Database`) = LOWER(COALESCE({as_text :schema}, DATABASE()));

-- name: relay.dirty_read
-- It selects a column that is not in the index for the reason that relay.next_scheduled does.
SELECT m.id, m.created_at FROM outbox_message m FORCE INDEX (outbox_message_line)
WHERE m.hold_id IS NULL AND m.deliver_at IS NULL <owned> AND m.id >= <from> AND m.id + 0 < <below> AND (<ranges>)
ORDER BY m.id LIMIT <limit>;

-- name: relay.delete_keys
-- This and the next delete are one statement each, because MySQL's driver makes a round trip for each member of a batch.
DELETE m FROM (/*repeat UNION ALL*/ SELECT CAST(? AS BINARY) AS ordering_key /*end*/) k
STRAIGHT_JOIN outbox_key m FORCE INDEX (PRIMARY) ON m.ordering_key = k.ordering_key;

-- name: inbox.delete
DELETE m FROM (/*repeat UNION ALL*/ SELECT CAST(? AS BINARY) AS subscription, CAST(? AS BINARY) AS message_id /*end*/) k
STRAIGHT_JOIN $1 m FORCE INDEX (PRIMARY) ON m.subscription = k.subscription AND m.message_id = k.message_id;

-- name: inbox.overwrite_marks
-- The rows exist. For an update by a list, InnoDB may scan the table and wait for other handlers.
INSERT INTO outbox_inbox (subscription, message_id, expires_at) VALUES /*repeat*/ (?, ?, {now_plus ?}) /*end*/
ON DUPLICATE KEY UPDATE unfinished = ?;

-- name: ids.next
-- MySQL caches the same number in information_schema for a day.
SHOW CREATE TABLE $1;

-- name: ids.lock_out_writers
INSERT INTO outbox_key (ordering_key, used_at)
SELECT CAST(k.ordering_key AS BINARY), {ids.lock_mark} FROM ({ids.keys_in_use}) k ORDER BY 1
ON DUPLICATE KEY UPDATE used_at = {ids.lock_mark};

-- name: ids.raise
-- InnoDB keeps ids above a table's rows, so only the outbox's can be behind. A higher row raises them without any DDL.
INSERT INTO outbox_message (id, exchange, routing_key, payload) VALUES (<id>, '', '', '');
DELETE FROM outbox_message WHERE id = <id>;

-- name: diagnostics.id_step
SELECT @@auto_increment_increment;

-- name: triggers.insert_probe
INSERT INTO outbox_message (id, exchange, routing_key, ordering_key, payload) VALUES (?, '', '', ?, '');

-- name: triggers.read_probe
SELECT last_id FROM outbox_key WHERE ordering_key = ?;

-- name: lookup.by_key_in_parked
-- The index has its first column's name.
SELECT m.id FROM outbox_parked m FORCE INDEX (ordering_key) {lookup.latest_with_key};
