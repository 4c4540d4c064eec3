-- name: now
statement_timestamp()

-- name: now_plus
(statement_timestamp() + CAST($1 AS bigint) * interval '1 microsecond')

-- name: slot
COALESCE(hashtext(m.ordering_key) & 2147483647, m.id)

-- name: first_line
split_part(LEFT(m.error, 200), chr(10), 1)

-- name: error_pattern
REGEXP_REPLACE({first_line}, '[0-9a-f-]*[0-9][0-9a-f-]*', '#', 'g')

-- name: json_text
LEFT(SUBSTRING($1 FROM '^[^",]+"([^"]+)'), 255)

-- name: server_run
-- The sequence gets a new file when it is restarted or made again.
(SELECT token + CAST(pg_relation_filenode(pg_get_serial_sequence('outbox_message', 'id')) AS bigint)
 FROM outbox_server_run WHERE id = 1)

-- name: planner
-- The tables swing between empty and huge faster than their statistics follow, and a plan that was cached for an empty
-- one would scan or sort a whole backlog. Every query of ours has an index that gives its order.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('enable_sort', 'off', true), set_config('jit', 'off', true)

-- name: server.settings
SELECT version() AS version, current_setting('server_encoding') AS encoding;

-- name: transaction.begin
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
{planner}, set_config('idle_in_transaction_session_timeout', '{idle_seconds}s', true);

-- name: short_lock_timeout
set_config('lock_timeout', '200ms', true)

-- name: unflushed
-- The last semicolon of a piece is dropped, and this one needs its own.
{planner}, set_config('synchronous_commit', 'off', true), {short_lock_timeout};;

-- name: transaction.begin_with_lock_timeout
{transaction.begin}, {short_lock_timeout};

-- name: migration.lock
-- The timeout is below the default deadlock_timeout, so that the migration gives way before a writer is made to.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext('io.rabbitoutbox.migrate'));
SET LOCAL lock_timeout = '400ms';

-- name: session.read
SELECT unnest(ARRAY[current_setting('role'), current_setting('search_path')]) AS found;

-- name: session.enter
SELECT set_config('role', ?, false), set_config('search_path', ?, false);

-- name: session.pin
-- This and the next go around a statement, in its round trip. Each setting is given twice, and then whether it is local.
SELECT set_config('rabbitoutbox.role', current_setting('role'), true),
    set_config('rabbitoutbox.path', current_setting('search_path'), true),
    CASE WHEN current_setting('role') <> ? THEN set_config('role', ?, ?) END,
    CASE WHEN current_setting('search_path') <> ? THEN set_config('search_path', ?, ?) END;

-- name: session.unpin
-- It returns no row.
SELECT 1 WHERE set_config('role', current_setting('rabbitoutbox.role'), true)
    || set_config('search_path', current_setting('rabbitoutbox.path'), true) IS NULL;

-- name: enqueue.lock_keys
-- The conflict locks the row even when the condition spares it a new version.
INSERT INTO outbox_key AS k (ordering_key) VALUES /*repeat*/ (?) /*end*/
ON CONFLICT (ordering_key) DO UPDATE SET used_at = {now} WHERE k.used_at < {now} - interval '30 seconds';

-- name: relay.fresh
-- Left to choose, the server plans this anew each time, which costs several times as much as running it.
-- The key's hold is read by a subquery, which the planner cannot turn into a scan of all holds.
{planner}, set_config('plan_cache_mode', 'force_generic_plan', true);
SELECT m.* FROM unnest(CAST(? AS bigint[]), CAST(? AS bigint[])) AS r (lo, hi)
CROSS JOIN LATERAL (
    SELECT (SELECT h.id FROM outbox_relay_hold h WHERE h.ordering_key = m.ordering_key) AS held_by, {relay_columns}
    FROM outbox_message m
    WHERE m.hold_id IS NULL AND m.deliver_at IS NULL <owned>
        AND m.id BETWEEN r.lo AND r.hi AND m.id NOT IN (SELECT unnest(CAST(? AS bigint[])))
    ORDER BY m.hold_id, m.deliver_at, m.id LIMIT ?) m
WHERE {server_run} = ? ORDER BY m.id LIMIT ?;

-- name: relay.writers
-- An inserter has this lock before it draws an id, and the snapshot is taken before the locks are listed.
-- A transaction loses its xid at the moment that its rows become visible, which is before it gives up its locks.
SELECT (SELECT max(id) FROM outbox_message WHERE id > :above) AS highest_id, l.virtualtransaction, l.pid,
    (SELECT CAST(a.backend_xid AS text) FROM pg_stat_get_activity(l.pid) a WHERE a.pid = l.pid) AS xid
FROM (SELECT 1) one
LEFT JOIN pg_locks l ON l.relation = CAST(:table AS regclass) AND l.mode = 'RowExclusiveLock'
    AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database());

-- name: relay.delete_confirmed
-- A delete that a crash undoes only causes a duplicate, so it need not wait for the disk.
{unflushed}DELETE FROM outbox_message WHERE id = ANY(?) AND {server_run} = ?;

-- name: relay.keep_confirmed
-- This is relay.delete_confirmed for a store that keeps what it has sent.
{unflushed}WITH m AS (DELETE FROM outbox_message WHERE id = ANY(?) AND {server_run} = ? RETURNING *)
{sent.insert} {now_plus ?} FROM m;

-- name: lookup.by_id_in_message
-- Only scheduled rows are in the index.
SELECT m.id FROM outbox_message m WHERE m.message_id {in_list} AND m.deliver_at IS NOT NULL LIMIT :limit;

-- name: inbox.claim
INSERT INTO outbox_inbox (subscription, message_id, expires_at, unfinished, handled_at)
SELECT ?, unnest(CAST(? AS text[])), {now_plus ?}, ?, {now} ON CONFLICT DO NOTHING RETURNING message_id AS found;

-- name: inbox.insert_one
-- Its count says whether the id is new. Returning a row would cost a message 3% of its time.
INSERT INTO outbox_inbox (subscription, message_id, expires_at, unfinished, handled_at)
VALUES (?, ?, {now_plus ?}, ?, {now}) ON CONFLICT DO NOTHING;

-- name: inbox.claim_one
-- This is cheaper to bind and to run than an array of one.
{inbox.insert_one} RETURNING message_id AS found;

-- name: inbox.give_up_at_once
SET LOCAL lock_timeout = '2ms';

-- name: inbox.claim_held_keys
SELECT ordering_key AS found FROM outbox_subscription_hold WHERE subscription = ? AND ordering_key = ANY(?);

-- name: ids.readable_sequence
SELECT name FROM pg_get_serial_sequence('$1', 'id') name WHERE has_sequence_privilege(name, 'SELECT');

-- name: ids.next
-- A sequence that has been set back but not used since has no last value, so this reads its row.
SELECT last_value + CAST(is_called AS integer) FROM <sequence>;

-- name: ids.lock_out_writers
SET LOCAL lock_timeout = '1s';
LOCK TABLE outbox_message IN EXCLUSIVE MODE;

-- name: ids.no_open_writer
TRUE

-- name: ids.raise
-- Unlike setval, this is undone if the transaction that has moved the rows does not commit.
ALTER TABLE $1 ALTER COLUMN id RESTART WITH <id>;

-- name: diagnostics.written
SELECT pg_stat_get_tuples_inserted(CAST('outbox_message' AS regclass));

-- name: check.tables_that_hide_rows
-- Row-level security is harmless if a policy allows this login everything and none restricts it.
SELECT name FROM unnest(CAST(:tables AS text[])) name
WHERE row_security_active(name) AND NOT COALESCE((
    SELECT bool_and(p.polpermissive) AND bool_or(p.polcmd = '*' AND pg_get_expr(p.polqual, p.polrelid) = 'true')
    FROM pg_policy p
    WHERE p.polrelid = CAST(name AS regclass) AND EXISTS (
        SELECT 1 FROM unnest(p.polroles) role WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END)
), false);

-- name: check.unordered_sequences
SELECT CAST(CAST(seqrelid AS regclass) AS text) FROM pg_sequence
WHERE seqrelid IN (CAST(pg_get_serial_sequence('outbox_message', 'id') AS regclass),
                   CAST(pg_get_serial_sequence('outbox_held_message', 'id') AS regclass))
    AND (seqcache > 1 OR seqincrement < 0 OR seqcycle);

-- name: check.unreadable_sequences
SELECT name
FROM unnest(ARRAY[pg_get_serial_sequence('outbox_message', 'id'), pg_get_serial_sequence('outbox_held_message', 'id')]) name
WHERE NOT has_sequence_privilege(name, 'SELECT, USAGE');

-- name: check.triggers
SELECT COUNT(*) FROM pg_trigger
WHERE tgrelid = CAST('outbox_message' AS regclass) AND tgname = 'outbox_message_prepare' AND tgenabled IN ('O', 'A');
