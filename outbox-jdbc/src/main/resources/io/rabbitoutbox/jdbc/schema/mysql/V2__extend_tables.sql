-- Rabbit Outbox, revision 2, for MySQL and MariaDB. It only adds, so version 0.1.0 keeps working on these tables.

-- Not 0 on a row that a handler's own SQL committed before the handler had finished.
ALTER TABLE outbox_inbox ADD COLUMN unfinished integer NOT NULL DEFAULT 0;

-- For the look-up. It is null on the rows of version 0.1.0.
ALTER TABLE outbox_inbox ADD COLUMN handled_at datetime(6);

-- For a request with an idempotency key: what tells it from other requests, and the result that its repeats get.
ALTER TABLE outbox_inbox ADD COLUMN request_digest varbinary(64);
ALTER TABLE outbox_inbox ADD COLUMN result longblob;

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

-- The machine or container in which a relay runs.
ALTER TABLE outbox_relay ADD COLUMN host varchar(256);

-- The subscriptions that are paused, and under the empty name the relay.
CREATE TABLE IF NOT EXISTS outbox_pause (
    name      varbinary(256) PRIMARY KEY,
    paused_at datetime(6) NOT NULL,
    paused_by longtext NOT NULL,
    reason    longtext
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The instances of subscriptions, each with its queue, ladder and bindings as JSON. A stopped one shows what it left.
CREATE TABLE IF NOT EXISTS outbox_subscriber (
    id                varbinary(256) PRIMARY KEY,
    subscription      varbinary(256) NOT NULL,
    host              varchar(256) NOT NULL,
    layout            longtext NOT NULL,
    started_at        datetime(6) NOT NULL,
    seen_at           datetime(6) NOT NULL,
    expires_at        datetime(6) NOT NULL,
    breaker_opened_at datetime(6)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- version is the oldest format that a library must know to use the tables. revision counts the scripts that have run.
ALTER TABLE outbox_format ADD COLUMN revision integer;

-- The purge keeps the inbox rows of messages that wait in a hold.
-- The index has no name, so that a script that stopped halfway can run again.
ALTER TABLE outbox_held_message ADD INDEX (message_id);

-- How many of the first message's attempts have asked for their own delay, and so have taken no step of the ladder.
ALTER TABLE outbox_subscription_hold ADD COLUMN requested integer NOT NULL DEFAULT 0;

-- What operators have done.
CREATE TABLE IF NOT EXISTS outbox_action_log (
    id         bigint AUTO_INCREMENT PRIMARY KEY,
    done_at    datetime(6) NOT NULL,
    expires_at datetime(6) NOT NULL,
    messages   bigint NOT NULL,
    kind       varchar(32) NOT NULL,
    actor      varchar(256) NOT NULL,
    reason     text,
    subject    text NOT NULL,
    INDEX outbox_action_log_expiry (expires_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Failed attempts, and each message's part in an operator's action. It has no payloads, but an error can quote one.
CREATE TABLE IF NOT EXISTS outbox_message_log (
    id             bigint AUTO_INCREMENT PRIMARY KEY,
    happened_at    datetime(6) NOT NULL,
    expires_at     datetime(6) NOT NULL,
    due_at         datetime(6),
    action_id      bigint,
    parked_id      bigint,
    parked_at      datetime(6),
    attempts       integer,
    kind           varchar(32) NOT NULL,
    cause          varchar(32),
    subscription   varchar(256),
    exchange       varchar(256) NOT NULL,
    routing_key    varchar(256) NOT NULL,
    message_id     varchar(256),
    ordering_key   varchar(256),
    correlation_id varchar(256),
    causation_id   varchar(256),
    error          text,
    INDEX outbox_message_log_expiry (expires_at),
    INDEX outbox_message_log_id (message_id),
    INDEX outbox_message_log_key (ordering_key, id),
    INDEX outbox_message_log_corr (correlation_id, id),
    INDEX outbox_message_log_cause (causation_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Parked messages as they were before a mend, under their row numbers. mended_id is the id that they went on with.
CREATE TABLE IF NOT EXISTS outbox_original_message (
    id           bigint PRIMARY KEY,
    expires_at   datetime(6) NOT NULL,
    mended_id    varchar(256) NOT NULL,
    exchange     varchar(256) NOT NULL,
    routing_key  varchar(256) NOT NULL,
    message_id   varchar(256),
    ordering_key varchar(256),
    content_type varchar(256),
    headers      longtext,
    properties   longtext,
    payload      longblob NOT NULL,
    INDEX outbox_original_message_expiry (expires_at),
    INDEX outbox_original_message_id (mended_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Confirmed messages, if the store keeps them, under their ids in the outbox, which give each key's order.
-- The time is in the primary key so that ids which have started again cannot stop the relay.
CREATE TABLE IF NOT EXISTS outbox_sent_message (
    id             bigint NOT NULL,
    created_at     datetime(6) NOT NULL,
    sent_at        datetime(6) NOT NULL,
    expires_at     datetime(6) NOT NULL,
    exchange       varchar(256) NOT NULL,
    routing_key    varchar(256) NOT NULL,
    message_id     varchar(256),
    ordering_key   varchar(256),
    correlation_id varchar(256),
    causation_id   varchar(256),
    content_type   varchar(256),
    headers        longtext,
    properties     longtext,
    payload        longblob NOT NULL,
    PRIMARY KEY (id, sent_at),
    INDEX outbox_sent_message_expiry (expires_at),
    INDEX outbox_sent_message_id (message_id),
    INDEX outbox_sent_message_key (ordering_key, id),
    INDEX outbox_sent_message_corr (correlation_id, id),
    INDEX outbox_sent_message_cause (causation_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The look-up finds parked messages by id and by key. These indexes have no names either.
ALTER TABLE outbox_parked ADD INDEX (message_id), ADD INDEX (ordering_key, id);

UPDATE outbox_format SET revision = 2 WHERE version = 1;
