-- What the instances of a subscription must agree on.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    name     varbinary(256) PRIMARY KEY,
    prefetch integer NOT NULL
) ENGINE = InnoDB;

UPDATE outbox_format SET revision = 3 WHERE version = 1;
