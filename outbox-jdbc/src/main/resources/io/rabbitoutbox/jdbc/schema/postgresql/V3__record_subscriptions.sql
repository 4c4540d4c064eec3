-- The prefetch count that all consumers of an ordered queue use, by the queue's name.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    name     varchar(256) COLLATE "C" PRIMARY KEY,
    prefetch integer NOT NULL,
    version  bigint NOT NULL DEFAULT 0
);

-- Not 0 on a row that a handler's own SQL committed before the handler had finished.
ALTER TABLE outbox_inbox ADD COLUMN IF NOT EXISTS unfinished integer NOT NULL DEFAULT 0;

-- The purge keeps the inbox rows of messages that wait in a hold.
CREATE INDEX IF NOT EXISTS outbox_held_message_id ON outbox_held_message (message_id) WHERE message_id IS NOT NULL;

UPDATE outbox_format SET revision = 3 WHERE version = 1;
