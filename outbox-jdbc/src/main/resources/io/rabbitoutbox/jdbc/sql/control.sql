-- name: pause.add
INSERT INTO outbox_pause (name, paused_at, paused_by, reason) VALUES (:name, {now}, :who, :reason);

-- name: pause.delete
DELETE FROM outbox_pause WHERE name = :name;

-- name: pause.list
SELECT name, paused_at, paused_by, reason FROM outbox_pause ORDER BY name;

-- name: subscriber.list
SELECT id, subscription, host, layout, started_at, seen_at, expires_at, breaker_opened_at, {now} AS db_time
FROM outbox_subscriber;

-- name: subscriber.of_subscription
{subscriber.list} WHERE subscription = :subscription;

-- name: subscriber.add
INSERT INTO outbox_subscriber (id, subscription, host, layout, started_at, seen_at, expires_at)
VALUES (:id, :subscription, :host, :layout, {now}, {now}, {now_plus :lifetime});

-- name: subscriber.renew
UPDATE outbox_subscriber {primary} SET seen_at = {now}, expires_at = {now_plus :lifetime} WHERE id {in_list};

-- name: subscriber.note_breaker
UPDATE outbox_subscriber SET breaker_opened_at = CASE WHEN :open = 1 THEN COALESCE(breaker_opened_at, {now}) END
WHERE id = :id;

-- name: subscriber.delete_stopped
DELETE FROM outbox_subscriber WHERE id = :id AND expires_at <= {now};

-- name: waiting.in_subscription
-- The due time of a claimed hold is the end of its claim.
h.subscription = :name AND h.due_at > {now} AND h.claims = 0
    AND (:everything = 1 OR h.ordering_key = :word OR h.message_id = {as_text :word})

-- name: waiting.in_relay
h.due_at > {now} AND (:everything = 1 OR h.ordering_key = :word
    OR (SELECT m.message_id FROM outbox_message m WHERE m.id = h.head_id) = {as_text :word})

-- name: waiting.subscription_holds
SELECT h.id FROM outbox_subscription_hold h WHERE h.id > :after AND {waiting.in_subscription} ORDER BY h.id LIMIT :limit;

-- name: waiting.relay_holds
SELECT h.id FROM outbox_relay_hold h WHERE h.id > :after AND {waiting.in_relay} ORDER BY h.id LIMIT :limit;

-- name: waiting.end_in_subscription
UPDATE outbox_subscription_hold {primary} SET due_at = {now} WHERE id {in_list} AND due_at > {now} AND claims = 0;

-- name: waiting.end_in_relay
-- The relay looks at the other lanes only when it expects a hold to be due there.
UPDATE outbox_relay_hold {primary} SET lane = :readyLane, due_at = {now} WHERE id {in_list} AND due_at > {now};
