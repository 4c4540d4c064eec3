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
INSERT INTO outbox_message VALUES ('7', '6', NULL, '2027-01-02 02:17:06.662221', 'fixture-mysql-2', 'note', 'behind-returned', 'producer', 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'626568696e642d72657475726e6564', TRUE);
INSERT INTO outbox_message VALUES ('8', '8', NULL, '2027-01-02 02:17:06.662221', 'fixture-mysql-2', 'unbound', 'waiting', 'retrying', 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'77616974696e67', TRUE);
INSERT INTO outbox_message VALUES ('10', NULL, NULL, '2027-01-02 02:17:08.697538', 'fixture-mysql-2', 'note', 'pending', 'fresh', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'70656e64696e67200020f09f9087', TRUE);
INSERT INTO outbox_message VALUES ('11', NULL, NULL, '2027-01-02 02:17:08.697538', 'fixture-mysql-2-delays', 'reminder', 'delayed', NULL, 'text/plain; charset=utf-8', NULL, '{"rungMillis":1000,"type":"reminder"}', X'64656c61796564', TRUE);
INSERT INTO outbox_message VALUES ('12', NULL, '2200-01-01 00:00:00', '2027-01-02 02:17:08.697538', 'fixture-mysql-2', 'note', 'scheduled', NULL, 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'7363686564756c6564', TRUE);
INSERT INTO outbox_message VALUES ('13', NULL, '2200-01-01 00:00:00', '2027-01-02 02:17:08.697538', 'fixture-mysql-2-delays', 'reminder', 'cancellable', NULL, 'text/plain; charset=utf-8', NULL, '{"type":"reminder"}', X'63616e63656c6c61626c65', TRUE);
INSERT INTO outbox_message VALUES ('15', NULL, NULL, '2027-01-02 02:17:08.698958', 'fixture-mysql-2', 'note', 'by-sql', 'fresh', NULL, NULL, NULL, X'62792d73716c', NULL);
INSERT INTO outbox_message VALUES ('16', NULL, NULL, '2027-01-02 02:17:08.746616', '', 'fixture-mysql-2-copy', 'handled', 'sent', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}},"outbox-retry":{"token":"01a2d42f-bf83-71ad-bb0f-721bfe71133f","failures":0,"exchange":"fixture-mysql-2","routingKey":"note","persistent":true,"userId":null,"expiration":"86400000","CC":null}}', '{"resent":true,"captured":true,"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3}', X'68616e646c6564200020f09f9087', TRUE);
INSERT INTO outbox_key VALUES (X'636f6e73756d6572', '2027-01-02 02:17:06.658094', NULL, NULL);
INSERT INTO outbox_key VALUES (X'6672657368', '2027-01-02 02:17:08.698958', '15', '1798856228.699310');
INSERT INTO outbox_key VALUES (X'6d656e64', '2027-01-02 02:17:06.739167', NULL, NULL);
INSERT INTO outbox_key VALUES (X'70726f6475636572', '2027-01-02 02:17:06.658094', NULL, NULL);
INSERT INTO outbox_key VALUES (X'7075742d6f6666', '2027-01-02 02:17:06.658094', NULL, NULL);
INSERT INTO outbox_key VALUES (X'7265747279696e67', '2027-01-02 02:17:06.658094', NULL, NULL);
INSERT INTO outbox_key VALUES (X'73656e74', '2027-01-02 02:17:08.743636', NULL, NULL);
INSERT INTO outbox_relay_hold VALUES ('6', '2539932124', '6', NULL, '2027-01-02 02:17:06.713873', '0', '2', X'70726f6475636572', 'no queue is bound to take it (NO_ROUTE)');
INSERT INTO outbox_relay_hold VALUES ('8', '954301397', '8', '2200-01-01 00:00:00', '2027-01-02 02:17:06.714642', '1875812388', '1', X'7265747279696e67', 'no queue is bound to take it (NO_ROUTE)');
INSERT INTO outbox_relay VALUES (X'31323031332d30316132643432662d623731652d373239332d386431662d616532316137323761643164', '1', TRUE, '2200-01-01 00:00:00', 'virtual host ''/'' of cluster ''outbox1@fixture-host''
virtual host ''/'' at 127.0.0.1:12694', 'fixture-host');
INSERT INTO outbox_lease VALUES ('0', X'31323031332d30316132643432662d623731652d373239332d386431662d616532316137323761643164', '2');
INSERT INTO outbox_inbox VALUES ('2200-01-01 00:00:00', X'666978747572652d6d7973716c2d32', X'636175736564', '0', '2027-01-02 02:17:08.040039', NULL, NULL);
INSERT INTO outbox_inbox VALUES ('2200-01-01 00:00:00', X'666978747572652d6d7973716c2d32', X'68616e646c6564', '0', '2027-01-02 02:17:06.720073', NULL, NULL);
INSERT INTO outbox_inbox VALUES ('2200-01-01 00:00:00', X'666978747572652d6d7973716c2d322d676f6e65', X'646973636172646564', '0', '2027-01-02 02:17:06.453145', NULL, NULL);
INSERT INTO outbox_inbox VALUES ('2200-01-01 00:00:00', X'666978747572652d6d7973716c2d322d7265717565737473', X'363a636c69656e743a6b6579', '0', '2027-01-02 02:17:08.750829', X'35303535323564613131623134376662363133373537633132383964333338343162323265376338373764353662663039366337393736343765373133386439', X'726573756c74200020f09f9087');
INSERT INTO outbox_inbox VALUES ('2200-01-01 00:00:00', X'666978747572652d6d7973716c2d322d7265717565737473', X'756e66696e6973686564', '147231498', '2027-01-02 02:17:08.752855', NULL, NULL);
INSERT INTO outbox_suspect VALUES (X'666978747572652d6d7973716c2d322d6372617368696e67', X'73757370656374', '1', '2200-01-01 00:00:00');
INSERT INTO outbox_subscription_hold VALUES ('-4', '-4', '0', '2027-01-02 02:17:06.826436', '2027-01-02 02:17:08.669279', '0', '0', X'666978747572652d6d7973716c2d32', NULL, 'replayed', NULL, '0');
INSERT INTO outbox_subscription_hold VALUES ('1', '0', '1', NULL, '2027-01-02 02:17:06.787467', '1', '0', X'666978747572652d6d7973716c2d32', X'636f6e73756d6572', 'failed', 'io.rabbitoutbox.subscription.PermanentFailure: planned
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.handle(FixtureWriter.java:182)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)', '0');
INSERT INTO outbox_subscription_hold VALUES ('2', '1', '1', '2200-01-01 00:00:00', '2027-01-02 02:17:06.801826', '1', '0', X'666978747572652d6d7973716c2d32', X'7075742d6f6666', 'later', 'io.rabbitoutbox.subscription.RetryLater: not yet
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.handle(FixtureWriter.java:180)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)', '1');
INSERT INTO outbox_subscription_hold VALUES ('4', '4', '1', '2200-01-01 00:00:00', '2027-01-02 02:17:08.942992', '0', '0', X'666978747572652d6d7973716c2d322d62726f6b656e', NULL, 'outage', 'java.lang.IllegalStateException: planned
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.lambda$openABreaker$7(FixtureWriter.java:226)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)', '0');
INSERT INTO outbox_held_message VALUES ('-4', '-4', 'fixture-mysql-2', 'note', 'replayed', NULL, 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'7265706c61796564');
INSERT INTO outbox_held_message VALUES ('1', '2', 'fixture-mysql-2', 'note', 'later', 'put-off', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'6c61746572200020f09f9087');
INSERT INTO outbox_held_message VALUES ('2', '1', 'fixture-mysql-2', 'note', 'behind-failed', 'consumer', 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'626568696e642d6661696c6564');
INSERT INTO outbox_held_message VALUES ('4', '4', '', 'fixture-mysql-2-broken', 'outage', NULL, NULL, NULL, '{"persistent":false}', X'6f7574616765');
INSERT INTO outbox_parked VALUES ('3', '2027-01-02 02:17:06.801362', NULL, '1', '604800000', '1', X'5045524d414e454e54', X'666978747572652d6d7973716c2d32', X'36316462383938393334386534323932636638366637363333383562386139663838343862343030313664636334616364323838356539313438636461623734', 'io.rabbitoutbox.subscription.PermanentFailure: planned
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.handle(FixtureWriter.java:182)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)', 'fixture-mysql-2', 'note', 'failed', 'consumer', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'6661696c6564200020f09f9087');
INSERT INTO outbox_parked VALUES ('6', '2027-01-02 02:17:07.707117', '6', '6', NULL, '2', X'52455455524e4544', NULL, NULL, 'no queue is bound to take it (NO_ROUTE)', 'fixture-mysql-2', 'unbound', 'returned', 'producer', 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'72657475726e6564');
INSERT INTO outbox_subscription VALUES (X'666978747572652d6d7973716c2d32', '7', '1');
INSERT INTO outbox_pause VALUES (X'', '2027-01-02 02:17:08.092994', 'operator', 'a reason 🐇');
INSERT INTO outbox_pause VALUES (X'666978747572652d6d7973716c2d32', '2027-01-02 02:17:08.081470', 'operator', 'a reason 🐇');
INSERT INTO outbox_subscriber VALUES (X'30316132643432662d623662322d373130662d383361332d333162326261396535623061', X'666978747572652d6d7973716c2d32', 'fixture-host', '{"rungs":["PT0.05S"],"ordered":true,"bindings":[{"arguments":{},"key":"note","exchange":"fixture-mysql-2"}],"retention":"PT168H","queue":"fixture-mysql-2","ladder":["PT0.05S"],"circuitBreaker":false,"ownsQueue":true}', '2027-01-02 02:17:06.571763', '2027-01-02 02:17:08.657536', '2027-01-02 02:17:08.657536', NULL);
INSERT INTO outbox_subscriber VALUES (X'30316132643432662d626639372d373136362d616633322d343562383433313635383238', X'666978747572652d6d7973716c2d322d62726f6b656e', 'fixture-host', '{"rungs":["PT0.05S","PT1H"],"ordered":false,"bindings":[{"arguments":{"x-match":"all","size":{"$long":4}},"key":"","exchange":"fixture-mysql-2-headers"}],"retention":"PT168H","queue":"fixture-mysql-2-broken","ladder":["PT1H"],"circuitBreaker":true,"ownsQueue":true}', '2027-01-02 02:17:08.920181', '2027-01-02 02:17:08.920181', '2200-01-01 00:00:00', '2027-01-02 02:17:08.935607');
INSERT INTO outbox_subscriber VALUES (X'30316132643432662d633036612d373237392d393730662d343862663439636431616539', X'666978747572652d6d7973716c2d322d6372617368696e67', 'fixture-host', '{"rungs":["PT0.05S"],"ordered":false,"bindings":[],"retention":"PT168H","queue":"fixture-mysql-2-crashing","ladder":["PT0.05S"],"circuitBreaker":false,"ownsQueue":false}', '2027-01-02 02:17:09.061641', '2027-01-02 02:17:09.061641', '2200-01-01 00:00:00', NULL);
INSERT INTO outbox_action_log VALUES ('1', '2027-01-02 02:17:03.225732', '2200-01-01 00:00:00', '1', 'HAND_BACK', 'operator', 'a reason 🐇', 'subscription ''fixture-mysql-2-gone'', to queue ''fixture-mysql-2-gone''');
INSERT INTO outbox_action_log VALUES ('2', '2027-01-02 02:17:03.239033', '2200-01-01 00:00:00', '1', 'REPLAY', 'operator', 'a reason 🐇', 'parked messages: subscription ''fixture-mysql-2-gone''');
INSERT INTO outbox_action_log VALUES ('3', '2027-01-02 02:17:04.360168', '2200-01-01 00:00:00', '1', 'RETIRE', 'operator', 'a reason 🐇', 'subscription ''fixture-mysql-2-gone'', queue ''fixture-mysql-2-gone'', queue ''fixture-mysql-2-gone.retry.50ms'', queue ''fixture-mysql-2-gone.due'', queue ''fixture-mysql-2-gone.dead''');
INSERT INTO outbox_action_log VALUES ('4', '2027-01-02 02:17:06.444157', '2200-01-01 00:00:00', '1', 'DISCARD', 'operator', 'a reason 🐇', 'parked messages: message id ''discarded''');
INSERT INTO outbox_action_log VALUES ('5', '2027-01-02 02:17:06.870890', '2200-01-01 00:00:00', '1', 'RETRY_NOW', 'operator', 'a reason 🐇', 'the relay, id or key ''returned''');
INSERT INTO outbox_action_log VALUES ('6', '2027-01-02 02:17:07.736882', '2200-01-01 00:00:00', '1', 'MEND', 'operator', 'a reason 🐇', 'parked messages: message id ''caused''; changed: payload');
INSERT INTO outbox_action_log VALUES ('7', '2027-01-02 02:17:08.062205', '2200-01-01 00:00:00', '0', 'PAUSE', 'operator', 'a reason 🐇', 'subscription ''fixture-mysql-2''');
INSERT INTO outbox_action_log VALUES ('8', '2027-01-02 02:17:08.072580', '2200-01-01 00:00:00', '0', 'RESUME', 'operator', 'a reason 🐇', 'subscription ''fixture-mysql-2''');
INSERT INTO outbox_action_log VALUES ('9', '2027-01-02 02:17:08.082467', '2200-01-01 00:00:00', '0', 'PAUSE', 'operator', 'a reason 🐇', 'subscription ''fixture-mysql-2''');
INSERT INTO outbox_action_log VALUES ('10', '2027-01-02 02:17:08.093809', '2200-01-01 00:00:00', '0', 'PAUSE', 'operator', 'a reason 🐇', 'the relay');
INSERT INTO outbox_action_log VALUES ('11', '2027-01-02 02:17:08.667260', '2200-01-01 00:00:00', '1', 'REPLAY', 'operator', 'a reason 🐇', 'parked messages: message id ''replayed''');
INSERT INTO outbox_action_log VALUES ('12', '2027-01-02 02:17:08.705772', '2200-01-01 00:00:00', '1', 'CANCEL', 'operator', 'a reason 🐇', 'message ''cancelled''');
INSERT INTO outbox_action_log VALUES ('13', '2027-01-02 02:17:08.744387', '2200-01-01 00:00:00', '1', 'RESEND', 'operator', 'a reason 🐇', 'kept messages: message id ''handled''; to the queue ''fixture-mysql-2-copy''');
INSERT INTO outbox_message_log VALUES ('1', '2027-01-02 02:17:03.244361', '2200-01-01 00:00:00', NULL, '2', '1', '2027-01-02 02:17:03.194191', '1', 'REPLAY', 'PERMANENT', 'fixture-mysql-2-gone', '', 'fixture-mysql-2-gone', 'discarded', NULL, NULL, NULL, NULL);
INSERT INTO outbox_message_log VALUES ('2', '2027-01-02 02:17:06.452032', '2200-01-01 00:00:00', NULL, '4', '2', '2027-01-02 02:17:04.381249', '0', 'DISCARD', 'DEAD_LETTERED', 'fixture-mysql-2-gone', '', 'fixture-mysql-2-gone', 'discarded', NULL, NULL, NULL, NULL);
INSERT INTO outbox_message_log VALUES ('3', '2027-01-02 02:17:06.750937', '2200-01-01 00:00:00', '2200-01-01 00:00:00', NULL, NULL, NULL, '1', 'FAILED', NULL, NULL, 'fixture-mysql-2', 'unbound', 'returned', 'producer', NULL, NULL, 'no queue is bound to take it (NO_ROUTE)');
INSERT INTO outbox_message_log VALUES ('4', '2027-01-02 02:17:06.750937', '2200-01-01 00:00:00', '2200-01-01 00:00:00', NULL, NULL, NULL, '1', 'FAILED', NULL, NULL, 'fixture-mysql-2', 'unbound', 'waiting', 'retrying', NULL, NULL, 'no queue is bound to take it (NO_ROUTE)');
INSERT INTO outbox_message_log VALUES ('6', '2027-01-02 02:17:06.782317', '2200-01-01 00:00:00', '2200-01-01 00:00:00', NULL, NULL, NULL, '1', 'FAILED', NULL, 'fixture-mysql-2', 'fixture-mysql-2', 'note', 'later', 'put-off', 'correlation', NULL, 'io.rabbitoutbox.subscription.RetryLater: not yet
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.handle(FixtureWriter.java:180)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)');
INSERT INTO outbox_message_log VALUES ('7', '2027-01-02 02:17:06.849348', '2200-01-01 00:00:00', '2027-01-02 02:17:06.899348', NULL, NULL, NULL, '1', 'FAILED', NULL, 'fixture-mysql-2', 'fixture-mysql-2', 'note', 'caused', 'mend', 'correlation', 'handled', 'java.lang.IllegalStateException: planned
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.handle(FixtureWriter.java:184)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)');
INSERT INTO outbox_message_log VALUES ('8', '2027-01-02 02:17:07.738539', '2200-01-01 00:00:00', NULL, '6', '5', '2027-01-02 02:17:06.960397', '2', 'MEND', 'EXHAUSTED', 'fixture-mysql-2', 'fixture-mysql-2', 'note', 'caused', 'mend', 'correlation', 'handled', 'java.lang.IllegalStateException: planned
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.handle(FixtureWriter.java:184)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)');
INSERT INTO outbox_message_log VALUES ('9', '2027-01-02 02:17:08.668128', '2200-01-01 00:00:00', NULL, '11', '4', '2027-01-02 02:17:06.826436', '1', 'REPLAY', 'PERMANENT', 'fixture-mysql-2', 'fixture-mysql-2', 'note', 'replayed', NULL, NULL, NULL, 'io.rabbitoutbox.subscription.PermanentFailure: planned
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.handle(FixtureWriter.java:182)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)');
INSERT INTO outbox_message_log VALUES ('10', '2027-01-02 02:17:08.711087', '2200-01-01 00:00:00', '2200-01-01 00:00:00', '12', NULL, NULL, NULL, 'CANCEL', NULL, NULL, 'fixture-mysql-2', 'note', 'cancelled', NULL, NULL, NULL, NULL);
INSERT INTO outbox_message_log VALUES ('11', '2027-01-02 02:17:08.745928', '2200-01-01 00:00:00', NULL, '13', NULL, NULL, NULL, 'RESEND', NULL, NULL, 'fixture-mysql-2', 'note', 'handled', 'sent', 'correlation', NULL, NULL);
INSERT INTO outbox_message_log VALUES ('12', '2027-01-02 02:17:08.936928', '2200-01-01 00:00:00', '2200-01-01 00:00:00', NULL, NULL, NULL, '1', 'FAILED', NULL, 'fixture-mysql-2-broken', '', 'fixture-mysql-2-broken', 'outage', NULL, NULL, NULL, 'java.lang.IllegalStateException: planned
	at io.rabbitoutbox.systemtests.storedformat.FixtureWriter.lambda$openABreaker$7(FixtureWriter.java:226)
	at io.rabbitoutbox.subscription.HandlerRoutes.lambda$single$0(HandlerRoutes.java:24)
	at io.rabbitoutbox.subscription.handle.Attempt.lambda$callHandler$6(Attempt.java:309)
	at io.rabbitoutbox.intercept.Interceptors.handleFrom(Interceptors.java:92)
	at io.rabbitoutbox.intercept.Interceptors.aroundHandler(Interceptors.java:63)
	at io.rabbitoutbox.subscription.handle.Attempt.callHandler(Attempt.java:306)');
INSERT INTO outbox_original_message VALUES ('5', '2200-01-01 00:00:00', 'caused', 'fixture-mysql-2', 'note', 'caused', 'mend', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"causation-id":"handled","nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'636175736564200020f09f9087');
INSERT INTO outbox_sent_message VALUES ('1', '2027-01-02 02:17:06.662221', '2027-01-02 02:17:06.798617', '2200-01-01 00:00:00', 'fixture-mysql-2', 'note', 'handled', 'sent', 'correlation', NULL, 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'68616e646c6564200020f09f9087');
INSERT INTO outbox_sent_message VALUES ('2', '2027-01-02 02:17:06.662221', '2027-01-02 02:17:06.798617', '2200-01-01 00:00:00', 'fixture-mysql-2', 'note', 'failed', 'consumer', 'correlation', NULL, 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'6661696c6564200020f09f9087');
INSERT INTO outbox_sent_message VALUES ('3', '2027-01-02 02:17:06.662221', '2027-01-02 02:17:06.798617', '2200-01-01 00:00:00', 'fixture-mysql-2', 'note', 'behind-failed', 'consumer', NULL, NULL, 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'626568696e642d6661696c6564');
INSERT INTO outbox_sent_message VALUES ('4', '2027-01-02 02:17:06.662221', '2027-01-02 02:17:06.798617', '2200-01-01 00:00:00', 'fixture-mysql-2', 'note', 'later', 'put-off', 'correlation', NULL, 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}}}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'6c61746572200020f09f9087');
INSERT INTO outbox_sent_message VALUES ('5', '2027-01-02 02:17:06.662221', '2027-01-02 02:17:06.798617', '2200-01-01 00:00:00', 'fixture-mysql-2', 'note', 'replayed', NULL, NULL, NULL, 'text/plain; charset=utf-8', NULL, '{"type":"note"}', X'7265706c61796564');
INSERT INTO outbox_sent_message VALUES ('9', '2027-01-02 02:17:06.744204', '2027-01-02 02:17:06.869348', '2200-01-01 00:00:00', 'fixture-mysql-2', 'note', 'caused', 'mend', 'correlation', 'handled', 'text/plain; charset=utf-8', '{"flag":true,"byte":{"$byte":-1},"double":1.0,"nothing":null,"float":{"$float":"0.1"},"list":["a",{"$long":1},[]],"int":3,"long":{"$long":4},"bytes":{"$bytes":"AP8="},"short":{"$short":2},"text":"nul \\u0000 and \\uD83D\\uDC07","time":{"$timestamp":1700000000},"decimal":{"$decimal":"1.50"},"table":{"$table":{"$long":"not a tag"}},"causation-id":"handled"}', '{"type":"note","contentEncoding":"identity","correlationId":"correlation","replyTo":"reply","appId":"app","timestamp":1700000000,"priority":3,"timeToLiveMillis":86400000}', X'636175736564200020f09f9087');

-- The triggers serve programs that enqueue with a plain INSERT. Leave them out where the server forbids triggers.
-- They have semicolons inside, so give the mysql client the option --delimiter=// and this whole script as its input.

-- Reads the zero values that frameworks write as "not given", and locks the ordering key before the id is drawn.
-- UUID() shares no expression with a given id, since MariaDB would then convert that to its uuid type.
CREATE TRIGGER outbox_before_insert BEFORE INSERT ON outbox_message FOR EACH ROW
BEGIN IF NEW.from_library IS NOT TRUE THEN
    SET NEW.hold_id = NULLIF(NEW.hold_id, 0),
        NEW.deliver_at = IF(NEW.deliver_at > UTC_TIMESTAMP(6), NEW.deliver_at, NULL),
        NEW.created_at = IF(NEW.created_at BETWEEN '1970-01-02' AND UTC_TIMESTAMP(6), NEW.created_at, UTC_TIMESTAMP(6)
    ); IF NEW.message_id IS NULL OR NEW.message_id IN ('', '00000000-0000-0000-0000-000000000000') THEN
        SET NEW.message_id = UUID(); END IF; IF LENGTH(NEW.ordering_key) > 0
        AND NEW.deliver_at IS NULL AND NEW.hold_id IS NULL THEN
        /*M!110402 SET STATEMENT innodb_snapshot_isolation = OFF FOR */ INSERT INTO outbox_key (ordering_key) VALUES (NEW.ordering_key)
        ON DUPLICATE KEY UPDATE used_at = UTC_TIMESTAMP(6); END IF; END IF; END;

-- An INSERT of several rows draws all their ids at its first row, and so before it has locked the later rows' keys.
-- It fails if another writer has used such a key in between.
CREATE TRIGGER outbox_after_insert AFTER INSERT ON outbox_message FOR EACH ROW
BEGIN IF NEW.from_library IS NOT TRUE
        AND LENGTH(NEW.ordering_key) > 0 AND NEW.deliver_at IS NULL AND NEW.hold_id IS NULL THEN
    UPDATE outbox_key SET last_id = NEW.id, last_id_at = UNIX_TIMESTAMP(SYSDATE(6))
    WHERE ordering_key = CAST(NEW.ordering_key AS BINARY)
        AND (last_id > NEW.id AND last_id_at >= UNIX_TIMESTAMP(NOW(6))) IS NOT TRUE; IF ROW_COUNT() = 0 THEN
        SIGNAL SQLSTATE '40001' SET MESSAGE_TEXT =
            'Another writer used an ordering key during this INSERT. Roll back and try again.'; END IF; END IF; END;
