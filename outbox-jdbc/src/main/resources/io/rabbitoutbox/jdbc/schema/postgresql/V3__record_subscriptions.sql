-- What the instances of a subscription must agree on.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    name     varchar(256) COLLATE "C" PRIMARY KEY,
    prefetch integer NOT NULL
);

UPDATE outbox_format SET revision = 3 WHERE version = 1;
