-- Appends the rows of each log whose size is `first`, and gives those logs. If another writer is appending at that
-- place too, the primary key fails the statement. Rows go in in one order, so that two writers cannot deadlock.
-- $7 is the register, which is not listed among the logs.
WITH offered AS MATERIALIZED (
    SELECT *
    FROM unnest($1::bytea[], $2::bigint[], $3::bigint[], $4::bytea[], $5::bytea[], $6::bytea[])
        WITH ORDINALITY AS given (log, first, index, commit, hashes, entry, place)
    WHERE first = coalesce(
        (SELECT index + 1 FROM countersign_entries WHERE log = given.log ORDER BY index DESC LIMIT 1), 0)
), added AS (
    INSERT INTO countersign_entries
    SELECT log, index, commit, hashes, entry FROM offered ORDER BY log, index
    RETURNING log, index
), listed AS (
    INSERT INTO countersign_logs (log) SELECT log FROM offered WHERE index = 0 AND log <> $7 ORDER BY place
)
SELECT log, pg_notify('countersign', encode(log, 'hex') || ' ' || max(index) + 1) FROM added GROUP BY log
