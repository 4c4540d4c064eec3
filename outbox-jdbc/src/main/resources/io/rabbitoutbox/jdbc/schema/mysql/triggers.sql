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
        {latest}INSERT INTO outbox_key (ordering_key) VALUES (NEW.ordering_key)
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
