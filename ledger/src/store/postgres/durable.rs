//! How much of each log would survive a failover.
//!
//! PostgreSQL commits on the primary first, and then waits for its synchronous standbys. If that wait is cut short, by
//! a cancellation or a restart, the rows become visible although no standby may have them. A referee that signed for
//! such a row would sign a second root for the same size after a failover.
//!
//! So seeing a row proves nothing. An entry counts only once this process has seen a commit wait for the standbys to
//! the end: the commit that inserted the entry, or a later one.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio_postgres::Row;

use super::connections::{Connections, Waits};
use crate::format::LogId;
use crate::store::StoreError;
use crate::store::group::Group;

/// Logs whose durable size is remembered, in about 5 MB. Forgetting one costs a wait for the standbys.
const REMEMBERED_LOGS: usize = 100_000;

/// Gives a log's size on the primary, and whether the server has synchronous standbys.
const VISIBLE_SIZE: &str = "SELECT \
    coalesce((SELECT index + 1 FROM countersign_entries WHERE log = $1 ORDER BY index DESC LIMIT 1), 0), \
    current_setting('synchronous_standby_names') <> ''";

/// The number of entries in each log that the primary and its synchronous standbys are known to have.
#[derive(Default)]
pub struct DurableSizes {
    known: Mutex<HashMap<LogId, u64>>,
    /// Readers share their waits, so that an absent standby ties up one connection for them all.
    waits: Group<LogId, Result<u64, StoreError>>,
}

impl DurableSizes {
    /// The log's size. If it has entries that are not known to be durable, this waits until they are.
    pub fn current(&self, connections: &Connections, log: &LogId) -> Result<u64, StoreError> {
        // This is read before the database is asked, so that an append in between cannot look like a loss.
        let known = self.known(log);
        let rows = connections.query(VISIBLE_SIZE, &[&&log.0[..]])?;
        let row = rows.first().ok_or_else(no_size)?;
        let has_standbys: bool = row.try_get(1).map_err(|_| no_size())?;
        let mut size = size_in(row)?;
        if has_standbys && size > known {
            size = self.confirmed(connections, log)?;
        }
        if size < known {
            return Err(StoreError::lost_entries(log, size));
        }
        self.note(log, size);
        Ok(size)
    }

    /// Fails unless the primary answers, and its synchronous standbys too if it has any.
    pub fn check_servers(&self, connections: &Connections) -> Result<(), StoreError> {
        let rows = connections.query("SELECT WHERE current_setting('synchronous_standby_names') <> ''", &[])?;
        if !rows.is_empty() {
            // Asking for the size of any log waits for them, even if there is no such log.
            self.confirmed(connections, &LogId([0; 32]))?;
        }
        Ok(())
    }

    fn confirmed(&self, connections: &Connections, log: &LogId) -> Result<u64, StoreError> {
        self.waits.run(*log, |logs| wait_for_standbys(connections, &logs)).unwrap_or_else(|| Err(no_size()))
    }

    /// Whether the log has at least `size` durable entries. The database is asked only if that is not known yet.
    pub fn reaches(&self, connections: &Connections, log: &LogId, size: u64) -> Result<bool, StoreError> {
        Ok(self.known(log) >= size || self.current(connections, log)? >= size)
    }

    /// Remembers that the first `size` entries of the log are durable.
    pub fn note(&self, log: &LogId, size: u64) {
        // Anyone can ask for a log that does not exist, and that must not push the others out.
        if size == 0 {
            return;
        }
        let mut known = self.known.lock();
        if known.len() >= REMEMBERED_LOGS && !known.contains_key(log) {
            known.clear();
        }
        let remembered = known.entry(*log).or_default();
        *remembered = size.max(*remembered);
    }

    fn known(&self, log: &LogId) -> u64 {
        self.known.lock().get(log).copied().unwrap_or(0)
    }
}

/// The size of each of `logs`, once the standbys have that much of it.
fn wait_for_standbys(connections: &Connections, logs: &[LogId]) -> Vec<Result<u64, StoreError>> {
    let ids: Vec<&[u8]> = logs.iter().map(|log| &log.0[..]).collect();
    match connections.run(include_str!("confirm.sql"), &[&ids], Waits::ForStandbys, 0) {
        Ok(rows) => rows.iter().map(size_in).collect(),
        Err(failure) => vec![Err(failure); logs.len()],
    }
}

fn size_in(row: &Row) -> Result<u64, StoreError> {
    let size: i64 = row.try_get(0).map_err(|_| no_size())?;
    u64::try_from(size).map_err(|_| no_size())
}

fn no_size() -> StoreError {
    StoreError::Unavailable("the database gave no size for a log; check the table countersign_entries".into())
}
