-- name: inbox.claim
-- This is a plain insert, because the forms that ignore conflicts also hide other errors or miscount.
INSERT INTO outbox_inbox (subscription, message_id, expires_at, unfinished, handled_at)
VALUES /*repeat*/ (?, ?, {now_plus ?}, ?, {now}) /*end*/;

-- name: inbox.claim_without_timeout
-- MariaDB's driver would lose a timeout to the prefix. A claim with a timeout starts its transaction and needs no prefix.
{latest}{inbox.claim};

-- name: inbox.claim_held_keys
SELECT ordering_key AS found FROM outbox_subscription_hold
WHERE subscription = ? AND ordering_key IN (/*repeat*/ ? /*end*/);

-- name: inbox.rows
SELECT message_id, unfinished FROM outbox_inbox WHERE subscription = ? AND message_id IN (/*repeat*/ ? /*end*/);

-- name: inbox.change_mark
UPDATE outbox_inbox SET unfinished = ? WHERE subscription = ? AND unfinished = ? AND message_id IN (/*repeat*/ ? /*end*/);

-- name: inbox.keep_answer
UPDATE outbox_inbox SET unfinished = 0, request_digest = ?, result = ?
WHERE subscription = ? AND message_id = ? AND unfinished = ?;

-- name: inbox.answer
SELECT request_digest, result FROM outbox_inbox WHERE subscription = ? AND message_id = ? AND unfinished = 0;

-- name: inbox.delete_unfinished
DELETE FROM outbox_inbox WHERE subscription = :subscription AND message_id = :id AND unfinished <> 0;

-- name: inbox.look_at_ids
SELECT message_id, unfinished FROM outbox_inbox WHERE subscription = :subscription AND message_id {in_list};

-- name: inbox.look_at_keys
SELECT ordering_key FROM outbox_subscription_hold WHERE subscription = :subscription AND ordering_key {in_list};

-- name: inbox.lock_expired
-- This and the next statement serve both outbox_inbox and outbox_suspect.
SELECT subscription, message_id, expires_at FROM $1 WHERE expires_at < {now}
ORDER BY expires_at LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: inbox.delete
DELETE FROM $1 WHERE subscription = ? AND message_id = ?;

-- name: inbox.held_ids
-- This has a subquery, because for a join MySQL may start at the holds and read all of their messages.
SELECT (SELECT subscription FROM outbox_subscription_hold h WHERE h.id = m.hold_id) AS subscription, message_id
FROM outbox_held_message m WHERE message_id {in_list};

-- name: inbox.postpone
UPDATE outbox_inbox SET expires_at = {now_plus :delay} WHERE subscription = :subscription AND message_id = :id;

-- name: suspect.starts
SELECT message_id, starts FROM outbox_suspect WHERE subscription = :subscription AND message_id {in_list};

-- name: suspect.insert
INSERT INTO outbox_suspect (subscription, message_id, starts, expires_at)
VALUES /*repeat*/ (?, ?, ?, {now_plus ?}) /*end*/;

-- name: hold.create
INSERT INTO outbox_subscription_hold (subscription, ordering_key) VALUES (:subscription, :key);

-- name: hold.lock_by_key
SELECT id, message_id FROM outbox_subscription_hold WHERE ordering_key = :key AND subscription = :subscription FOR UPDATE;

-- name: hold.lock_token
SELECT token + {server_run} FROM outbox_subscription_hold WHERE id = :id FOR UPDATE;

-- name: hold.append
INSERT INTO outbox_held_message ({message_columns}, hold_id) VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, ?) /*end*/;

-- name: hold.next_due
/*repeat UNION ALL*/
(SELECT subscription, due_at, {now} AS db_time FROM outbox_subscription_hold {index outbox_subscription_hold_due}
 WHERE subscription = ? AND due_at >= ? ORDER BY subscription, due_at LIMIT 1) /*end*/;

-- name: hold.lock_due
SELECT id, token, ordering_key, head_id, attempts, requested, claims, due_at
FROM outbox_subscription_hold {index outbox_subscription_hold_due}
WHERE subscription = :subscription AND due_at >= :from AND due_at <= {now}
ORDER BY subscription, due_at LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: hold.claim
UPDATE outbox_subscription_hold {primary} SET token = token + 1, claims = claims + 1, due_at = {now_plus :hidden}
WHERE id {in_list};

-- name: hold.renew
UPDATE outbox_subscription_hold SET due_at = {now_plus :hidden} WHERE id = :id AND token + {server_run} = :token;

-- name: hold.set_state
-- The new token ends any claim. A null delay makes the due time null, which marks the hold as parked.
UPDATE outbox_subscription_hold
SET token = token + 1, claims = 0, due_at = {now_plus :dueIn}, head_id = :head, message_id = :messageId,
    attempts = :attempts, requested = :requested, error = :error
WHERE id = :id;

-- name: hold.first_rows
SELECT m.id, m.message_id, {heap_bytes} AS bytes FROM outbox_held_message m {index outbox_held_message_line}
WHERE m.hold_id = :hold AND m.id >= :from ORDER BY m.hold_id, m.id LIMIT :limit;

-- name: hold.load
-- If the claim has run out, another instance may have parked the first row since, and the rest must not overtake it.
-- So the token is checked in the same snapshot as the rows.
SELECT id, {message_columns} FROM outbox_held_message
WHERE id {in_list} AND (SELECT token + {server_run} FROM outbox_subscription_hold h WHERE h.id = :hold) = :token
ORDER BY id;

-- name: park.insert
INSERT INTO outbox_parked ({message_columns}, cause, attempts, error, subscription, fingerprint, retention_millis, hold_id)
VALUES /*repeat*/ (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULLIF(?, 0)) /*end*/;

-- name: park.known_fingerprints
SELECT fingerprint FROM outbox_parked WHERE fingerprint {in_list};

-- name: park.delete_copy
DELETE FROM outbox_parked WHERE fingerprint = :fingerprint AND hold_id IS NULL;

-- name: order.prefetch
SELECT prefetch, version FROM outbox_subscription WHERE name = :queue;

-- name: order.add_queue
INSERT INTO outbox_subscription (name, prefetch) VALUES (:queue, :count);

-- name: order.note_consumer
UPDATE outbox_subscription SET version = version + 1 WHERE name = :queue AND prefetch = :count;

-- name: order.change_prefetch
UPDATE outbox_subscription SET prefetch = :count, version = version + 1 WHERE name = :queue AND version = :version;

-- name: order.held_keys
SELECT id, ordering_key FROM outbox_subscription_hold
WHERE subscription = :subscription AND ordering_key IS NOT NULL LIMIT :limit;

-- name: order.parked_head
SELECT {message_columns} FROM outbox_parked WHERE hold_id = :hold AND subscription = :subscription;

-- name: order.held_head
SELECT {message_columns} FROM outbox_held_message {index outbox_held_message_line}
WHERE hold_id = :hold ORDER BY hold_id, id LIMIT 1;
