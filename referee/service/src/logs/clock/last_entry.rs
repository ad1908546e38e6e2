//! Finding when a store was last written to, if its entries are all that it has to show.

use std::collections::VecDeque;

use ledger::store::{Store, StoreError};
use ledger::{Entry, LogId};

/// Only so many of the newest logs are read, so that a start on a large store stays short.
const NEWEST_LOGS: usize = 1000;
/// So many ids are listed at a time.
const PAGE: usize = 10_000;

/// The latest time of an entry in the newest logs, or `None` if there is no entry.
pub fn last_entry_time(store: &dyn Store) -> Result<Option<u64>, StoreError> {
    let mut latest = None;
    for log in newest_logs(store)? {
        match last_time_in(store, &log) {
            Ok(time) => latest = latest.max(time),
            // Damage is reported when that log is asked for. It must not stop all the others.
            Err(StoreError::Damaged(_)) => {}
            Err(other) => return Err(other),
        }
    }
    Ok(latest)
}

fn newest_logs(store: &dyn Store) -> Result<VecDeque<LogId>, StoreError> {
    let mut newest = VecDeque::new();
    let mut start = 0;
    loop {
        let page = store.logs(start, PAGE)?;
        let Some((last_number, _)) = page.last() else { return Ok(newest) };
        start = last_number + 1;
        newest.extend(page.iter().map(|(_, log)| *log));
        newest.drain(..newest.len().saturating_sub(NEWEST_LOGS));
    }
}

fn last_time_in(store: &dyn Store, log: &LogId) -> Result<Option<u64>, StoreError> {
    let Some(last_index) = store.size(log)?.checked_sub(1) else { return Ok(None) };
    Ok(Entry::parse(&store.record(log, last_index)?.entry).ok().map(|entry| entry.time))
}
