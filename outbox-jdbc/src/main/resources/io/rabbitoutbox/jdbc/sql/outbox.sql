-- name: enqueue.insert
INSERT INTO outbox_message ({message_columns}, from_library)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, TRUE) /*end*/;

-- name: enqueue.insert_scheduled
-- A row waits for its time if that is ahead by the database's clock or by the application's, and otherwise for its delay.
INSERT INTO outbox_message ({message_columns}, from_library, deliver_at)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, TRUE,
    CASE WHEN ? > {now} OR ? = 1 THEN COALESCE(?, {now}) ELSE {now_plus ?} END) /*end*/;

-- name: cancel.find
-- This does not lock, because on InnoDB a locking search would block writers in its gaps.
SELECT id, message_id FROM outbox_message m {index outbox_message_cancel}
WHERE message_id = {as_text ?} AND deliver_at IS NOT NULL;

-- name: cancel.delete
{latest}DELETE FROM outbox_message WHERE id = ?;

-- name: no_id
-- Frameworks write these for an id that was not given.
('', '00000000-0000-0000-0000-000000000000')

-- name: id_seed
-- A row that got no message id from its writer or from a trigger gets one from this, the same at every send.
CASE WHEN m.message_id IN {no_id} THEN CONCAT(m.id, ' ', m.created_at) END AS id_seed

-- name: relay_columns
-- The content of a large row is left out, so that one read has a bounded size.
m.id, {slot} AS slot, {bytes} AS bytes,
    m.exchange, m.routing_key, m.message_id, m.ordering_key, m.content_type, {id_seed},
    CASE WHEN {bytes} <= {inline_bytes} THEN m.headers END AS headers,
    CASE WHEN {bytes} <= {inline_bytes} THEN m.properties END AS properties,
    CASE WHEN {bytes} <= {inline_bytes} THEN m.payload END AS payload

-- name: relay.first_id_from
-- This has no parameter, so it is planned for the table's present size and needs no planner settings.
SELECT id FROM outbox_message WHERE id >= <from> ORDER BY id LIMIT 1;

-- name: relay.ahead
-- This and the next read nearly every row of a range, which is fastest by the primary key.
SELECT m.id, m.ordering_key FROM outbox_message m {primary}
WHERE m.id >= :from AND (m.ordering_key IS NULL OR m.ordering_key NOT IN (<keys>)) AND m.exchange NOT IN (<exchanges>)
    AND CONCAT(m.exchange, ' ', m.routing_key) NOT IN (<routes>) AND m.hold_id IS NULL AND m.deliver_at IS NULL <owned>
ORDER BY m.id LIMIT :limit;

-- name: relay.first_of_keys
SELECT m.ordering_key, MIN(m.id) AS id FROM outbox_message m {primary}
WHERE m.id BETWEEN :from AND :to AND m.ordering_key IN (<keys>) AND m.id + 0 NOT IN (<ids>)
    AND m.hold_id IS NULL AND m.deliver_at IS NULL
GROUP BY m.ordering_key;

-- name: relay.load
SELECT id, {message_columns}, {id_seed} FROM outbox_message m WHERE id {in_list};

-- name: relay.next_lane
SELECT lane FROM outbox_relay_hold WHERE lane > :after ORDER BY lane LIMIT 1;

-- name: relay.holds
SELECT id, head_id, attempts, due_at, {now} AS db_time FROM outbox_relay_hold {index outbox_relay_hold_due}
WHERE lane = :lane AND due_at >= :from <owned> ORDER BY lane, due_at LIMIT :limit;

-- name: relay.held_rows
SELECT m.hold_id AS held_by, {relay_columns}
FROM outbox_message m {index outbox_message_line}
WHERE m.hold_id {in_list} AND m.deliver_at IS NULL AND m.id >= :from
ORDER BY m.hold_id, {fixed m.deliver_at,} m.id LIMIT :limit;

-- name: relay.next_scheduled
-- The column that is not in the index keeps MySQL from scanning all of that, deleted rows too, when the table looks empty.
SELECT m.deliver_at, m.created_at, {now} AS db_time FROM outbox_message m {index outbox_message_line}
WHERE m.hold_id IS NULL AND m.deliver_at <since> ORDER BY {fixed m.hold_id,} m.deliver_at, m.id LIMIT 1;

-- name: relay.lock_due
SELECT m.id, m.deliver_at, {bytes} AS bytes FROM outbox_message m {index outbox_message_line}
WHERE m.hold_id IS NULL AND m.deliver_at <since> AND m.deliver_at <= {now}
ORDER BY {fixed m.hold_id,} m.deliver_at, m.id LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: relay.copy_as_fresh
INSERT INTO outbox_message ({message_columns}, from_library, created_at)
SELECT {message_columns}, TRUE, GREATEST(created_at, deliver_at) FROM outbox_message {primary}
WHERE id {in_list} ORDER BY deliver_at, id;

-- name: relay.lock_idle_keys
SELECT ordering_key FROM outbox_key WHERE ordering_key > :after AND used_at < {now_plus :idle}
ORDER BY ordering_key LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: relay.delete_keys
DELETE FROM outbox_key WHERE ordering_key = ?;

-- name: relay.epochs
SELECT partition_no, epoch FROM outbox_lease {primary}
WHERE partition_no {in_list} AND owner = :owner AND {server_run} = :serverRun ORDER BY partition_no;

-- name: relay.lock_epochs
{relay.epochs} FOR UPDATE;

-- name: relay.create_hold
INSERT INTO outbox_relay_hold (id, ordering_key, slot) VALUES (:id, :key, :slot);

-- name: relay.hold_row
UPDATE outbox_message SET hold_id = :hold WHERE id = :id;

-- name: relay.hold_rows
UPDATE outbox_message {primary} SET hold_id = :hold WHERE id {in_list};

-- name: relay.hold_rows_alone
UPDATE outbox_message {primary} SET hold_id = id WHERE id {in_list};

-- name: relay.set_hold
-- A parked hold has no due time, and a time plus null is null.
UPDATE outbox_relay_hold SET lane = :lane, due_at = {now_plus :dueIn}, head_id = :head, attempts = :attempts, error = :error
WHERE id = :id;

-- name: relay.resume_holds
UPDATE outbox_relay_hold {primary} SET lane = :lane, due_at = {now}, head_id = 0, attempts = 0, error = NULL
WHERE id {in_list};

-- name: relay.empty_holds
SELECT h.id FROM outbox_relay_hold h
WHERE h.id {in_list}
    AND (SELECT m.id FROM outbox_message m {index outbox_message_line} WHERE m.hold_id = h.id LIMIT 1) IS NULL;

-- name: relay.existing_rows
SELECT id, ordering_key, hold_id FROM outbox_message WHERE id {in_list};

-- name: relay.lock_free_rows
SELECT id FROM outbox_message {primary} WHERE id {in_list} FOR UPDATE SKIP LOCKED;

-- name: relay.existing_holds
SELECT id FROM outbox_relay_hold {primary} WHERE id {in_list};

-- name: relay.lock_free_holds
{relay.existing_holds} FOR UPDATE SKIP LOCKED;

-- name: relay.park
-- The database copies the rows, since one may be too large to load or impossible to decode.
INSERT INTO outbox_parked (row_id, hold_id, cause, attempts, error, {message_columns})
SELECT id, CASE WHEN :holdsKey = 1 THEN hold_id END, :cause, :attempts, :error, {message_columns}
FROM outbox_message WHERE id {in_list} ORDER BY id;

-- name: lease.renew_relay
UPDATE outbox_relay SET connected = :connected, destination = :destination, expires_at = {now_plus :lifetime}
WHERE name = :name;

-- name: lease.add_relay
INSERT INTO outbox_relay (name, partitions, connected, destination, host, expires_at)
VALUES (:name, :partitions, :connected, :destination, :host, {now_plus :lifetime});

-- name: lease.relays_to_delete
-- They are deleted one by one, since on InnoDB a searching delete would lock the other relays' rows.
SELECT name FROM outbox_relay WHERE name = :name OR expires_at < {now_plus :dead};

-- name: lease.delete_relay
DELETE FROM outbox_relay WHERE name = :name;

-- name: lease.view
-- This is one statement, so that an owner is never seen without its heartbeat.
SELECT 'member' AS kind, partitions AS n, name, CASE WHEN connected THEN 1 ELSE 0 END AS state, destination
FROM outbox_relay WHERE expires_at > {now}
UNION ALL SELECT 'partition', partition_no, owner, epoch, NULL FROM outbox_lease
UNION ALL SELECT 'paused', 0, NULL, 0, NULL FROM outbox_pause WHERE name = ''
UNION ALL SELECT 'server', 0, NULL, {server_run}, NULL
ORDER BY 1, 2, 3;

-- name: lease.assign
UPDATE outbox_lease SET owner = :owner, epoch = epoch + 1 WHERE partition_no = :number AND epoch = :epoch;

-- name: lease.lock_format
-- The lease table may be empty, so relays that start together wait for each other on this row.
SELECT version FROM outbox_format FOR UPDATE;

-- name: lease.lock_all
SELECT epoch FROM outbox_lease ORDER BY partition_no FOR UPDATE;

-- name: lease.delete_all
DELETE FROM outbox_lease;

-- name: lease.add
INSERT INTO outbox_lease (partition_no, epoch) VALUES (:number, :epoch);
