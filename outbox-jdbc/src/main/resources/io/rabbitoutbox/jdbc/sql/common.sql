-- Each "name" line starts a statement, or a piece of SQL that statements include by its name in braces, as in {now}.
-- What follows the name in the braces replaces $1. The file of a database replaces any of them by name, and adds
-- those that have no common form. :x and ? are parameters, and <x> is text that the calling code fills in.
-- The text between /*repeat*/ and /*end*/ appears once for each value, joined by commas or by the words after "repeat".

-- name: in_list
= ANY(:list)

-- name: index
-- After a table, this names the index to read it by.

-- name: primary
-- After a table, this has it read by its primary key.

-- name: fixed
-- These columns of an index are null or have one value in the query. Most planners still need them in the order.
$1

-- name: latest
-- Before a write, this lets it act on rows that have changed since the transaction's snapshot.

-- name: planner
-- These settings go before a query that runs outside a transaction, in the same round trip.

-- name: unflushed
-- Before a write outside a transaction, this has it wait neither for the disk nor long for a lock. A crash may undo it.

-- name: exactly
-- This parameter must equal a text column byte for byte.
$1

-- name: as_text
CAST($1 AS varchar)

-- name: message_columns
exchange, routing_key, message_id, ordering_key, content_type, headers, properties, payload

-- name: bytes
(OCTET_LENGTH(m.payload) + COALESCE(OCTET_LENGTH(m.headers), 0) + COALESCE(OCTET_LENGTH(m.properties), 0))

-- name: heap_bytes
-- The most heap that a row takes once it is read. Each few bytes of its headers can become an object.
(OCTET_LENGTH(m.payload) + 32 * COALESCE(CAST(OCTET_LENGTH(m.headers) AS DECIMAL(19)), 0) + COALESCE(OCTET_LENGTH(m.properties), 0))

-- name: server_run
-- This number changes when the server may give out ids again. It is null until server_run.start has run.
(SELECT token FROM outbox_server_run WHERE id = 1)

-- name: delete_by_ids
DELETE FROM $1 WHERE id = ANY(:ids);

-- name: highest_id
SELECT MAX(id) FROM $1;
