-- Rabbit Outbox, revision 2, for MySQL and MariaDB. It only adds, so version 0.1.0 keeps working on these tables.

-- Not 0 on a row that a handler's own SQL committed before the handler had finished.
ALTER TABLE outbox_inbox ADD COLUMN unfinished integer NOT NULL DEFAULT 0;

-- True on a row that the library wrote, which needs nothing from the triggers.
ALTER TABLE outbox_message ADD COLUMN from_library boolean;

-- The last row that another program inserted with this key, and when, in seconds since 1970.
ALTER TABLE outbox_key ADD COLUMN last_id bigint;
ALTER TABLE outbox_key ADD COLUMN last_id_at decimal(18, 6);

-- Where a relay publishes, so that one that disagrees with the others is refused.
ALTER TABLE outbox_relay ADD COLUMN destination text;

-- The prefetch count that all consumers of an ordered queue use, by the queue's name.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    name     varbinary(256) PRIMARY KEY,
    prefetch integer NOT NULL,
    version  bigint NOT NULL DEFAULT 0
) ENGINE = InnoDB;

-- version is the oldest format that a library must know to use the tables. revision counts the scripts that have run.
ALTER TABLE outbox_format ADD COLUMN revision integer;

-- The purge keeps the inbox rows of messages that wait in a hold.
-- The index has no name, so that a script that stopped halfway can run again.
ALTER TABLE outbox_held_message ADD INDEX (message_id);

-- How many of the first message's attempts have asked for their own delay, and so have taken no step of the ladder.
ALTER TABLE outbox_subscription_hold ADD COLUMN requested integer NOT NULL DEFAULT 0;

UPDATE outbox_format SET revision = 2 WHERE version = 1;
