-- Rabbit Outbox, revision 2, for PostgreSQL. It only adds, so version 0.1.0 keeps working on these tables.

-- Not 0 on a row that a handler's own SQL committed before the handler had finished.
-- This comes first, so that the script locks the tables in the order in which a handler does.
ALTER TABLE outbox_inbox ADD COLUMN IF NOT EXISTS unfinished integer NOT NULL DEFAULT 0;

-- For the look-up. It is null on the rows of version 0.1.0.
ALTER TABLE outbox_inbox ADD COLUMN IF NOT EXISTS handled_at timestamptz;

-- For a request with an idempotency key: what tells it from other requests, and the result that its repeats get.
ALTER TABLE outbox_inbox ADD COLUMN request_digest varchar(64);
ALTER TABLE outbox_inbox ADD COLUMN result bytea;

-- True on a row that the library wrote, which needs nothing from the trigger.
ALTER TABLE outbox_message ADD COLUMN from_library boolean;

-- Where a relay publishes, so that one that disagrees with the others is refused.
ALTER TABLE outbox_relay ADD COLUMN destination text;

-- An unlogged table is empty after a crash and on a promoted replica, which are the times when ids can be given out
-- again. The library fills in a random token, and trusts the ids that it remembers only while the token is the same.
CREATE UNLOGGED TABLE outbox_server_run (id integer PRIMARY KEY CHECK (id = 1), token bigint NOT NULL);
GRANT SELECT, INSERT ON outbox_server_run TO PUBLIC;

-- The library reads the sequences to notice ids that have started again. Their names are the server's choice.
DO $$ BEGIN
    EXECUTE format('GRANT SELECT ON SEQUENCE %s, %s, %s, %s TO PUBLIC',
        pg_get_serial_sequence('outbox_message', 'id'), pg_get_serial_sequence('outbox_held_message', 'id'),
        pg_get_serial_sequence('outbox_subscription_hold', 'id'), pg_get_serial_sequence('outbox_parked', 'id')); END $$;

-- Prepares a row that another program inserts. It runs as its owner, so a writer needs only INSERT.
CREATE FUNCTION outbox_prepare_message() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids regclass := pg_get_serial_sequence(TG_RELID::regclass::text, 'id'); -- The sequence of the row ids.
BEGIN
    PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true); -- Until the function returns.
    NEW.hold_id := NULLIF(NEW.hold_id, 0); -- Frameworks write zero values for what was not given.
    NEW.deliver_at := CASE WHEN NEW.deliver_at > clock_timestamp() THEN NEW.deliver_at END; -- A past time is no delay.
    NEW.created_at := CASE WHEN NEW.created_at > 'epoch' AND NEW.created_at < statement_timestamp()
        THEN NEW.created_at ELSE statement_timestamp() END; -- Not given, or by a clock that is ahead.
    NEW.message_id := CASE WHEN NEW.message_id NOT IN ('', '00000000-0000-0000-0000-000000000000')
        THEN NEW.message_id ELSE gen_random_uuid()::text END; -- Not given.
    NEW.id := CASE WHEN NEW.id > 0 OR NEW.hold_id IS NOT NULL THEN NEW.id ELSE nextval(ids) END; -- Not given.
    IF NEW.ordering_key <> '' AND NEW.deliver_at IS NULL AND NEW.hold_id IS NULL THEN
        INSERT INTO outbox_key AS k (ordering_key) VALUES (NEW.ordering_key)
        ON CONFLICT (ordering_key) DO UPDATE SET used_at = statement_timestamp()
        WHERE k.used_at < statement_timestamp() - interval '30 seconds'; -- This locks the key until the commit.
        -- The id was drawn before the lock, so a writer that has committed since may have a higher one.
        NEW.id := CASE WHEN pg_sequence_last_value(ids) > NEW.id THEN nextval(ids) ELSE NEW.id END; END IF; -- Draw again.
    RETURN NEW; END $$;
REVOKE EXECUTE ON FUNCTION outbox_prepare_message() FROM PUBLIC;
CREATE TRIGGER outbox_message_prepare BEFORE INSERT ON outbox_message
FOR EACH ROW WHEN (NEW.from_library IS NOT TRUE) EXECUTE FUNCTION outbox_prepare_message();

-- The prefetch count that all consumers of an ordered queue use, by the queue's name.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    name     varchar(256) COLLATE "C" PRIMARY KEY,
    prefetch integer NOT NULL,
    version  bigint NOT NULL DEFAULT 0
);

-- The machine or container in which a relay runs.
ALTER TABLE outbox_relay ADD COLUMN host varchar(256);

-- The subscriptions that are paused, and under the empty name the relay.
CREATE TABLE IF NOT EXISTS outbox_pause (
    name      varchar(256) COLLATE "C" PRIMARY KEY,
    paused_at timestamptz NOT NULL,
    paused_by text NOT NULL,
    reason    text
);

-- The instances of subscriptions, each with its queue, ladder and bindings as JSON. A stopped one shows what it left.
CREATE TABLE IF NOT EXISTS outbox_subscriber (
    id                varchar(256) COLLATE "C" PRIMARY KEY,
    subscription      varchar(256) COLLATE "C" NOT NULL,
    host              varchar(256) NOT NULL,
    layout            text NOT NULL,
    started_at        timestamptz NOT NULL,
    seen_at           timestamptz NOT NULL,
    expires_at        timestamptz NOT NULL,
    breaker_opened_at timestamptz
);

-- version is the oldest format that a library must know to use the tables. revision counts the scripts that have run.
ALTER TABLE outbox_format ADD COLUMN revision integer;

-- The purge keeps the inbox rows of messages that wait in a hold.
CREATE INDEX IF NOT EXISTS outbox_held_message_id ON outbox_held_message (message_id) WHERE message_id IS NOT NULL;

-- How many of the first message's attempts have asked for their own delay, and so have taken no step of the ladder.
ALTER TABLE outbox_subscription_hold ADD COLUMN requested integer NOT NULL DEFAULT 0;

-- What operators have done.
CREATE TABLE IF NOT EXISTS outbox_action_log (
    id         bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    done_at    timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    messages   bigint NOT NULL,
    kind       varchar(32) NOT NULL,
    actor      varchar(256) NOT NULL,
    reason     text,
    subject    text NOT NULL
);
CREATE INDEX IF NOT EXISTS outbox_action_log_expiry ON outbox_action_log (expires_at);

-- Failed attempts, and each message's part in an operator's action. It has no payloads, but an error can quote one.
CREATE TABLE IF NOT EXISTS outbox_message_log (
    id             bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    happened_at    timestamptz NOT NULL,
    expires_at     timestamptz NOT NULL,
    due_at         timestamptz,
    action_id      bigint,
    parked_id      bigint,
    parked_at      timestamptz,
    attempts       integer,
    kind           varchar(32) NOT NULL,
    cause          varchar(32),
    subscription   varchar(256),
    exchange       varchar(256) NOT NULL,
    routing_key    varchar(256) NOT NULL,
    message_id     varchar(256) COLLATE "C",
    ordering_key   varchar(256) COLLATE "C",
    correlation_id varchar(256) COLLATE "C",
    causation_id   varchar(256) COLLATE "C",
    error          text
);
CREATE INDEX IF NOT EXISTS outbox_message_log_expiry ON outbox_message_log (expires_at);
CREATE INDEX IF NOT EXISTS outbox_message_log_id ON outbox_message_log (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS outbox_message_log_key ON outbox_message_log (ordering_key, id) WHERE ordering_key IS NOT NULL;
CREATE INDEX IF NOT EXISTS outbox_message_log_corr ON outbox_message_log (correlation_id, id)
    WHERE correlation_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS outbox_message_log_cause ON outbox_message_log (causation_id) WHERE causation_id IS NOT NULL;

-- Parked messages as they were before a mend, under their row numbers. mended_id is the id that they went on with.
CREATE TABLE IF NOT EXISTS outbox_original_message (
    id           bigint PRIMARY KEY,
    expires_at   timestamptz NOT NULL,
    mended_id    varchar(256) COLLATE "C" NOT NULL,
    exchange     varchar(256) NOT NULL,
    routing_key  varchar(256) NOT NULL,
    message_id   varchar(256) COLLATE "C",
    ordering_key varchar(256) COLLATE "C",
    content_type varchar(256),
    headers      text,
    properties   text,
    payload      bytea NOT NULL
);
CREATE INDEX IF NOT EXISTS outbox_original_message_expiry ON outbox_original_message (expires_at);
CREATE INDEX IF NOT EXISTS outbox_original_message_id ON outbox_original_message (mended_id);

-- Confirmed messages, if the store keeps them, under their ids in the outbox, which give each key's order.
-- The time is in the primary key so that ids which have started again cannot stop the relay.
CREATE TABLE IF NOT EXISTS outbox_sent_message (
    id             bigint NOT NULL,
    created_at     timestamptz NOT NULL,
    sent_at        timestamptz NOT NULL,
    expires_at     timestamptz NOT NULL,
    exchange       varchar(256) NOT NULL,
    routing_key    varchar(256) NOT NULL,
    message_id     varchar(256) COLLATE "C",
    ordering_key   varchar(256) COLLATE "C",
    correlation_id varchar(256) COLLATE "C",
    causation_id   varchar(256) COLLATE "C",
    content_type   varchar(256),
    headers        text,
    properties     text,
    payload        bytea NOT NULL,
    PRIMARY KEY (id, sent_at)
);
-- The relay copies the payloads, and compressing them would slow it down.
ALTER TABLE outbox_sent_message ALTER COLUMN payload SET STORAGE EXTERNAL;
CREATE INDEX IF NOT EXISTS outbox_sent_message_expiry ON outbox_sent_message (expires_at);
CREATE INDEX IF NOT EXISTS outbox_sent_message_id ON outbox_sent_message (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS outbox_sent_message_key ON outbox_sent_message (ordering_key, id) WHERE ordering_key IS NOT NULL;
CREATE INDEX IF NOT EXISTS outbox_sent_message_corr ON outbox_sent_message (correlation_id, id)
    WHERE correlation_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS outbox_sent_message_cause ON outbox_sent_message (causation_id) WHERE causation_id IS NOT NULL;

-- The look-up finds parked messages by id and by key.
CREATE INDEX IF NOT EXISTS outbox_parked_id ON outbox_parked (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS outbox_parked_key ON outbox_parked (ordering_key, id) WHERE ordering_key IS NOT NULL;

DO $$ BEGIN
    EXECUTE format('GRANT SELECT ON SEQUENCE %s, %s TO PUBLIC',
        pg_get_serial_sequence('outbox_action_log', 'id'), pg_get_serial_sequence('outbox_message_log', 'id')); END $$;

UPDATE outbox_format SET revision = 2 WHERE version = 1;
