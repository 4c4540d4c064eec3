-- Rabbit Outbox, revision 2, for H2. It only adds, so version 0.1.0 keeps working on these tables.

-- Not 0 on a row that a handler's own SQL committed before the handler had finished.
ALTER TABLE outbox_inbox ADD COLUMN IF NOT EXISTS unfinished integer NOT NULL DEFAULT 0;

-- True on a row that the library wrote.
ALTER TABLE outbox_message ADD COLUMN IF NOT EXISTS from_library boolean;
ALTER TABLE outbox_message ALTER COLUMN message_id SET DEFAULT ON NULL;

-- Where a relay publishes, so that one that disagrees with the others is refused.
ALTER TABLE outbox_relay ADD COLUMN IF NOT EXISTS destination varchar;

-- This table is empty after each start, as after a restore, when ids can be given out again. The library fills in a
-- random token, and trusts the ids that it remembers only while the token is the same.
CREATE MEMORY TABLE IF NOT EXISTS outbox_server_run (id integer PRIMARY KEY, token bigint NOT NULL) NOT PERSISTENT;
GRANT SELECT, INSERT ON outbox_server_run TO PUBLIC;

-- The prefetch count that all consumers of an ordered queue use, by the queue's name.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    name     varchar(256) PRIMARY KEY,
    prefetch integer NOT NULL,
    version  bigint NOT NULL DEFAULT 0
);

-- version is the oldest format that a library must know to use the tables. revision counts the scripts that have run.
ALTER TABLE outbox_format ADD COLUMN IF NOT EXISTS revision integer;

-- The purge keeps the inbox rows of messages that wait in a hold.
CREATE INDEX IF NOT EXISTS outbox_held_message_id ON outbox_held_message (message_id);

-- How many of the first message's attempts have asked for their own delay, and so have taken no step of the ladder.
ALTER TABLE outbox_subscription_hold ADD COLUMN IF NOT EXISTS requested integer NOT NULL DEFAULT 0;

UPDATE outbox_format SET revision = 2 WHERE version = 1;
