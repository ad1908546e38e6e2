CREATE TABLE countersign_referee (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    version integer NOT NULL,
    origin text NOT NULL,
    public_key text NOT NULL,
    held boolean NOT NULL DEFAULT false
);

-- The primary key is the compare-and-append. An ordinary entry is kept in its row, since hex does not compress.
CREATE TABLE countersign_entries (
    log bytea NOT NULL,
    index bigint NOT NULL,
    commit bytea,
    hashes bytea NOT NULL,
    entry bytea NOT NULL,
    PRIMARY KEY (log, index)
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON countersign_entries (commit) WHERE commit IS NOT NULL;

CREATE TABLE countersign_logs (
    number bigint GENERATED ALWAYS AS IDENTITY (MINVALUE 0 START 0) PRIMARY KEY,
    log bytea NOT NULL
);

-- The logs that are released while countersign_referee.held is true.
CREATE TABLE countersign_released (log bytea PRIMARY KEY);

CREATE TABLE countersign_snapshots (log bytea PRIMARY KEY, snapshot bytea NOT NULL);

-- Pools are no part of any verdict, so they cost no sync, and a crash of the database empties them.
CREATE UNLOGGED TABLE countersign_pools (
    log bytea NOT NULL,
    contract bytea NOT NULL,
    pool bytea NOT NULL,
    PRIMARY KEY (log, contract)
);
