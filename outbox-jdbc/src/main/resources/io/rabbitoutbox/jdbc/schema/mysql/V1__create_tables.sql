-- Rabbit Outbox, format 1, for MySQL 8.0.13 and MariaDB 10.6 and later.
-- Times are UTC. Columns that are looked up by value are binary, because text collations merge different values.

-- Messages to publish. A row is fresh, or scheduled (deliver_at), or waits in a hold (hold_id).
CREATE TABLE IF NOT EXISTS outbox_message (
    id           bigint AUTO_INCREMENT PRIMARY KEY,
    hold_id      bigint,
    deliver_at   datetime(6),
    created_at   datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
    exchange     varchar(256) NOT NULL,
    routing_key  varchar(256) NOT NULL,
    message_id   varchar(256) NOT NULL DEFAULT (uuid()),
    ordering_key varchar(256),
    content_type varchar(256),
    headers      longtext,
    properties   longtext,
    payload      longblob NOT NULL,
    INDEX outbox_message_line (hold_id, deliver_at, id),
    INDEX outbox_message_cancel (message_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Writers lock a key's row until they commit, so that its messages get their ids in commit order.
CREATE TABLE IF NOT EXISTS outbox_key (
    ordering_key varbinary(1024) PRIMARY KEY,
    used_at      datetime(6) NOT NULL DEFAULT (utc_timestamp(6))
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A line of outbox rows that wait. due_at is null while its first message is parked.
CREATE TABLE IF NOT EXISTS outbox_relay_hold (
    id           bigint PRIMARY KEY,
    slot         bigint NOT NULL,
    head_id      bigint NOT NULL DEFAULT 0,
    due_at       datetime(6),
    created_at   datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
    lane         integer NOT NULL DEFAULT 0,
    attempts     integer NOT NULL DEFAULT 0,
    ordering_key varbinary(1024) UNIQUE,
    error        text,
    INDEX outbox_relay_hold_due (lane, due_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS outbox_relay (
    name       varbinary(100) PRIMARY KEY,
    partitions integer NOT NULL,
    connected  boolean NOT NULL,
    expires_at datetime(6) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS outbox_lease (
    partition_no integer PRIMARY KEY,
    owner        varbinary(100),
    epoch        bigint NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS outbox_inbox (
    expires_at   datetime(6) NOT NULL,
    subscription varbinary(256) NOT NULL,
    message_id   varbinary(256) NOT NULL,
    PRIMARY KEY (subscription, message_id),
    INDEX outbox_inbox_expiry (expires_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Redelivered messages whose handling has started and not ended.
CREATE TABLE IF NOT EXISTS outbox_suspect (
    subscription varbinary(256) NOT NULL,
    message_id   varbinary(256) NOT NULL,
    starts       integer NOT NULL,
    expires_at   datetime(6) NOT NULL,
    PRIMARY KEY (subscription, message_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A line of received messages that wait. due_at is null while its first message is parked.
CREATE TABLE IF NOT EXISTS outbox_subscription_hold (
    id           bigint AUTO_INCREMENT PRIMARY KEY,
    head_id      bigint NOT NULL DEFAULT 0,
    token        bigint NOT NULL DEFAULT 0,
    due_at       datetime(6),
    created_at   datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
    attempts     integer NOT NULL DEFAULT 0,
    claims       integer NOT NULL DEFAULT 0,
    subscription varbinary(256) NOT NULL,
    ordering_key varbinary(1024),
    message_id   varchar(256),
    error        text,
    UNIQUE (ordering_key, subscription),
    INDEX outbox_subscription_hold_due (subscription, due_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The messages in those lines. A replayed one has a negative id, which puts it first.
CREATE TABLE IF NOT EXISTS outbox_held_message (
    id           bigint AUTO_INCREMENT PRIMARY KEY,
    hold_id      bigint NOT NULL,
    exchange     varchar(256) NOT NULL,
    routing_key  varchar(256) NOT NULL,
    message_id   varchar(256),
    ordering_key varchar(256),
    content_type varchar(256),
    headers      longtext,
    properties   longtext,
    payload      longblob NOT NULL,
    INDEX outbox_held_message_line (hold_id, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Messages that wait for an operator. hold_id is the relay's or the subscription's hold that waits for this one.
CREATE TABLE IF NOT EXISTS outbox_parked (
    id               bigint AUTO_INCREMENT PRIMARY KEY,
    parked_at        datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
    row_id           bigint,
    hold_id          bigint,
    retention_millis bigint,
    attempts         integer NOT NULL,
    cause            varbinary(32) NOT NULL,
    subscription     varbinary(256),
    fingerprint      varbinary(64) UNIQUE,
    error            text NOT NULL,
    exchange         varchar(256) NOT NULL,
    routing_key      varchar(256) NOT NULL,
    message_id       varchar(256),
    ordering_key     varchar(256),
    content_type     varchar(256),
    headers          longtext,
    properties       longtext,
    payload          longblob NOT NULL,
    INDEX outbox_parked_hold (hold_id),
    INDEX outbox_parked_cause (cause, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS outbox_format (version integer PRIMARY KEY) ENGINE = InnoDB;
INSERT INTO outbox_format (version) VALUES (1);
