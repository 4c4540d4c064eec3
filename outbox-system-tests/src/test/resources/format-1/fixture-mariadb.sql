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
INSERT INTO outbox_message VALUES ('5', '4', NULL, '2027-01-01 06:23:35.544333', 'fixture-mariadb', 'note', 'behind-returned', 'producer', 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'626568696e642d72657475726e6564');
INSERT INTO outbox_message VALUES ('6', NULL, NULL, '2027-01-01 06:23:35.627383', 'fixture-mariadb', 'note', 'pending', 'fresh', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'70656e64696e67200020f09f9087');
INSERT INTO outbox_message VALUES ('7', NULL, '2200-01-01 00:00:00.000000', '2027-01-01 06:23:35.627383', 'fixture-mariadb', 'note', 'scheduled', NULL, 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'7363686564756c6564');
INSERT INTO outbox_subscription_hold VALUES ('1', '0', '1', NULL, '2027-01-01 06:23:35.571967', '1', '0', X'666978747572652d6d617269616462', X'636f6e73756d6572', 'failed', 'java.lang.IllegalStateException: planned
	at io.rabbitoutbox.systemtests.FixtureWriter.lambda$fill$0(FixtureWriter.java:77)
	at io.rabbitoutbox.subscription.Route.lambda$single$0(Route.java:35)
	at io.rabbitoutbox.subscription.Route.lambda$handle$3(Route.java:55)
	at io.micrometer.observation.Observation.observeChecked(Observation.java:602)
	at io.rabbitoutbox.subscription.SubscriptionMeters.observeHandler(SubscriptionMeters.java:61)
	at io.rabbitoutbox.subscription.Route.handle(Route.java:54)');
INSERT INTO outbox_held_message VALUES ('1', '1', 'fixture-mariadb', 'note', 'behind-failed', 'consumer', 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'626568696e642d6661696c6564');
INSERT INTO outbox_parked VALUES ('1', '2027-01-01 06:23:35.571782', '4', '4', NULL, '1', X'52455455524e4544', NULL, NULL, 'no queue is bound to take it (NO_ROUTE)', 'fixture-mariadb', 'unbound', 'returned', 'producer', 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'72657475726e6564');
INSERT INTO outbox_parked VALUES ('2', '2027-01-01 06:23:35.574236', NULL, '1', '604800000', '1', X'5045524d414e454e54', X'666978747572652d6d617269616462', X'32633631373232623364333639396637383137613466393530343663373461633431613737613130336232336236373737383062373538356238623138326434', 'java.lang.IllegalStateException: planned
	at io.rabbitoutbox.systemtests.FixtureWriter.lambda$fill$0(FixtureWriter.java:77)
	at io.rabbitoutbox.subscription.Route.lambda$single$0(Route.java:35)
	at io.rabbitoutbox.subscription.Route.lambda$handle$3(Route.java:55)
	at io.micrometer.observation.Observation.observeChecked(Observation.java:602)
	at io.rabbitoutbox.subscription.SubscriptionMeters.observeHandler(SubscriptionMeters.java:61)
	at io.rabbitoutbox.subscription.Route.handle(Route.java:54)', 'fixture-mariadb', 'note', 'failed', 'consumer', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'6661696c6564200020f09f9087');
INSERT INTO outbox_key VALUES (X'636f6e73756d6572', '2027-01-01 06:23:35.535836');
INSERT INTO outbox_key VALUES (X'6672657368', '2027-01-01 06:23:35.626418');
INSERT INTO outbox_key VALUES (X'70726f6475636572', '2027-01-01 06:23:35.535836');
INSERT INTO outbox_relay_hold VALUES ('4', '2539932124', '4', NULL, '2027-01-01 06:23:35.565345', '0', '1', X'70726f6475636572', 'no queue is bound to take it (NO_ROUTE)');
INSERT INTO outbox_lease VALUES ('0', X'33313834362d30316132636665622d303434632d373333322d383632632d383233663936383930306164', '2');
INSERT INTO outbox_inbox VALUES ('2200-01-01 00:00:00.000000', X'666978747572652d6d617269616462', X'68616e646c6564');
