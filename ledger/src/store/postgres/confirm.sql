-- Gives the size of each log, in order, and does not return until the synchronous standbys have that many entries.
--
-- The message changes no table, but it makes this a transaction that has written to the write-ahead log, and only such
-- a transaction waits for the standbys. That log is sent in order, so a standby that has this commit also has every row
-- that the statement saw. The sizes are read in the same statement because a second one might run after a failover.
SELECT
    coalesce((SELECT index + 1 FROM countersign_entries WHERE log = asked.log ORDER BY index DESC LIMIT 1), 0),
    pg_logical_emit_message(true, 'countersign', ''::text)::text
FROM unnest($1::bytea[]) WITH ORDINALITY AS asked (log, place)
ORDER BY place
