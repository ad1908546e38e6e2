//! The table in which a database keeps its [`ClockRecord`]. It is made when the first time is saved.
//!
//! Its one row has the server's own time beside the referee's. So the server's clock need not be right: it only counts
//! the time that has passed, and counts it alike for every process.
//!
//! Nothing is signed on the strength of the row, so its writes do not wait for the standbys.

use super::connections::Connections;
use crate::store::{ClockRecord, StoreError};

const PROBE: &str = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint, \
                     to_regclass('countersign_clock') IS NOT NULL";
const READ: &str = "SELECT trusted, refused, (extract(epoch FROM clock_timestamp() - saved_at) * 1000)::bigint \
                    FROM countersign_clock";
const CREATE: &str = "DO $$ BEGIN
    SET LOCAL synchronous_commit = local;
    PERFORM pg_advisory_xact_lock(hashtext('countersign'), 1);
    CREATE TABLE IF NOT EXISTS countersign_clock (
        single boolean PRIMARY KEY DEFAULT true CHECK (single),
        trusted bigint NOT NULL,
        saved_at timestamptz NOT NULL,
        refused bigint
    );
END $$";
const SAVE_TRUSTED: &str = "INSERT INTO countersign_clock (trusted, saved_at) VALUES ($1, clock_timestamp()) \
                            ON CONFLICT (single) DO UPDATE \
                            SET trusted = excluded.trusted, saved_at = excluded.saved_at, refused = NULL \
                            RETURNING set_config('synchronous_commit', 'local', true)";
const SAVE_REFUSED: &str =
    "UPDATE countersign_clock SET refused = $1 RETURNING set_config('synchronous_commit', 'local', true)";

/// What can be learned of a database that may not have the table.
struct Probe {
    server_time: i64,
    has_table: bool,
}

fn probe(connections: &Connections) -> Result<Probe, StoreError> {
    let failed = |error| connections.database.explain(&error);
    let rows = connections.query(PROBE, &[])?;
    let row = rows.first().ok_or_else(|| StoreError::Unavailable(format!("{} gave no time", connections.database)))?;
    Ok(Probe { server_time: row.try_get(0).map_err(failed)?, has_table: row.try_get(1).map_err(failed)? })
}

pub fn read(connections: &Connections) -> Result<ClockRecord, StoreError> {
    let failed = |error| connections.database.explain(&error);
    let Probe { server_time, has_table } = probe(connections)?;
    let rows = if has_table { connections.query(READ, &[])? } else { Vec::new() };
    let Some(row) = rows.first() else {
        return Ok(ClockRecord { present: Some(server_time.max(0).cast_unsigned()), ..ClockRecord::default() });
    };
    let trusted = row.try_get::<_, i64>(0).map_err(failed)?.cast_unsigned();
    let refused: Option<i64> = row.try_get(1).map_err(failed)?;
    let passed: i64 = row.try_get(2).map_err(failed)?;
    Ok(ClockRecord {
        trusted: Some(trusted),
        refused: refused.map(i64::cast_unsigned),
        present: Some(trusted.saturating_add_signed(passed)),
    })
}

pub fn save_trusted(connections: &Connections, time: u64) -> Result<(), StoreError> {
    if !probe(connections)?.has_table {
        connections.query(CREATE, &[])?;
    }
    connections.query(SAVE_TRUSTED, &[&time.cast_signed()])?;
    Ok(())
}

pub fn save_refused(connections: &Connections, time: u64) -> Result<(), StoreError> {
    if probe(connections)?.has_table {
        connections.query(SAVE_REFUSED, &[&time.cast_signed()])?;
    }
    Ok(())
}
