-- The prefetch count that all consumers of an ordered queue use, by the queue's name.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    name     varbinary(256) PRIMARY KEY,
    prefetch integer NOT NULL,
    version  bigint NOT NULL DEFAULT 0
) ENGINE = InnoDB;

-- Not 0 on a row that a handler's own SQL committed before the handler had finished.
ALTER TABLE outbox_inbox ADD COLUMN unfinished integer NOT NULL DEFAULT 0;

-- The purge keeps the inbox rows of messages that wait in a hold.
-- The index has no name, so that a script that stopped halfway can run again.
ALTER TABLE outbox_held_message ADD INDEX (message_id);

UPDATE outbox_format SET revision = 3 WHERE version = 1;
