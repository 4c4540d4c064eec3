-- name: lookup.latest_with_key
-- With an equal sign, PostgreSQL could walk the whole table by id in the hope of finding the key soon.
WHERE m.ordering_key BETWEEN {as_text :word} AND {as_text :word} ORDER BY {fixed m.ordering_key DESC,} m.id DESC LIMIT :limit

-- name: lookup.by_key
SELECT m.id FROM outbox_$1 m {index outbox_$1_key} {lookup.latest_with_key};

-- name: lookup.by_key_in_parked
{lookup.by_key parked};

-- name: lookup.by_key_in_message
SELECT m.id FROM outbox_message m {index outbox_message_line}
WHERE m.hold_id = (SELECT h.id FROM outbox_relay_hold h WHERE h.ordering_key = :word) AND m.deliver_at IS NULL
ORDER BY {fixed m.hold_id, m.deliver_at,} m.id LIMIT :limit;

-- name: lookup.holds_of_key
SELECT id FROM outbox_subscription_hold WHERE ordering_key = :word LIMIT :limit;

-- name: lookup.by_correlation
SELECT m.id FROM outbox_$1 m {index outbox_$1_corr}
WHERE m.correlation_id BETWEEN {as_text :word} AND {as_text :word} ORDER BY {fixed m.correlation_id DESC,} m.id DESC LIMIT :limit;

-- name: lookup.by_id
SELECT m.id FROM outbox_$1 m WHERE m.message_id {in_list} LIMIT :limit;

-- name: lookup.by_id_in_message
{lookup.by_id message};

-- name: lookup.by_cause
SELECT m.id FROM outbox_$1 m {index outbox_$1_cause} WHERE m.causation_id {in_list} LIMIT :limit;

-- name: lookup.id_at_depth
SELECT id FROM outbox_$1 {primary} ORDER BY id <direction> LIMIT 1 OFFSET :depth;

-- name: lookup.scan_for_word
SELECT m.id FROM outbox_$1 m {primary}
WHERE m.id BETWEEN :from AND :to AND (m.ordering_key {in_list} OR {correlation_id} {in_list}) ORDER BY m.id LIMIT :limit;

-- name: lookup.scan_for_ids
SELECT m.id FROM outbox_$1 m {primary}
WHERE m.id BETWEEN :from AND :to AND (m.message_id {in_list} OR {causation_id} {in_list}) ORDER BY m.id LIMIT :limit;

-- name: lookup.read_message
-- A fresh row whose key is held will join that hold.
SELECT m.id, m.created_at, m.deliver_at, {names}, {now} AS db_time, NULL AS subscription, h.attempts, h.error, h.due_at,
    p.id AS parked_head, p.message_id AS parked_message_id, f.id AS first_id, f.message_id AS first_message_id
FROM outbox_message m {primary}
LEFT JOIN outbox_relay_hold h
    ON h.id = COALESCE(m.hold_id, (SELECT k.id FROM outbox_relay_hold k WHERE k.ordering_key = {exactly m.ordering_key}))
LEFT JOIN outbox_parked p ON p.hold_id = h.id AND p.subscription IS NULL
LEFT JOIN outbox_message f ON f.id = h.head_id
WHERE m.id {in_list} ORDER BY m.id;

-- name: lookup.read_held_message
SELECT m.id, {names}, {now} AS db_time, h.subscription, h.attempts, h.error, h.due_at,
    p.id AS parked_head, p.message_id AS parked_message_id, h.head_id AS first_id, h.message_id AS first_message_id
FROM outbox_held_message m {primary}
LEFT JOIN outbox_subscription_hold h ON h.id = m.hold_id
LEFT JOIN outbox_parked p ON p.hold_id = m.hold_id AND p.subscription IS NOT NULL
WHERE m.id {in_list} ORDER BY m.id;

-- name: lookup.read_sent_message
SELECT created_at, sent_at, {named_columns} FROM outbox_sent_message {primary} WHERE id {in_list} ORDER BY id;

-- name: lookup.read_parked
SELECT m.id, m.parked_at, m.cause, m.subscription, m.attempts, m.error, {names}
FROM outbox_parked m {primary} WHERE m.id {in_list} ORDER BY m.id;

-- name: lookup.read_message_log
SELECT m.kind AS what, m.happened_at, m.due_at, m.parked_id, m.parked_at, m.cause, m.subscription, m.attempts, m.error,
    {named_columns}, a.id, a.done_at, a.kind, a.actor, a.reason, a.subject, a.messages
FROM outbox_message_log m {primary} LEFT JOIN outbox_action_log a ON a.id = m.action_id
WHERE m.id {in_list} ORDER BY m.id;

-- name: lookup.handled
SELECT message_id, handled_at FROM outbox_inbox {primary}
WHERE subscription = :subscription AND message_id {in_list} AND unfinished = 0;

-- name: lookup.kept_since
SELECT sent_at FROM outbox_sent_message {index outbox_sent_message_expiry} ORDER BY expires_at LIMIT 1;
