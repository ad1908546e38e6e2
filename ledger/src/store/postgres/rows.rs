//! A record as a row of `countersign_entries`.
//!
//! The column `hashes` has the record's hashes and then, if the writer had the referee's key, a seal. A seal is shorter
//! than a hash, so the length tells whether there is one, and a release that knows nothing of seals passes over it.

use tokio_postgres::Row;

use crate::format::{CommitId, LogId};
use crate::store::{Author, SealKey, StoreError};
use crate::tlog::{Hash, Record, leaf_hash};

/// The column `hashes` for a record.
pub fn hashes_column(log: &LogId, record: &Record, key: Option<&SealKey>) -> Vec<u8> {
    let mut column: Vec<u8> = record.hashes.iter().flat_map(|hash| hash.0).collect();
    if let Some(key) = key {
        column.extend(key.record_seal(log, record));
    }
    column
}

/// The record at `index` and its author, from a row of `index, commit, hashes, entry`.
pub fn decode(
    log: &LogId,
    index: u64,
    row: Option<&Row>,
    key: Option<&SealKey>,
) -> Result<(Record, Author), StoreError> {
    let Some((record, seal)) = row.and_then(|row| record_and_seal(row, index)) else {
        return Err(StoreError::damaged(log, index, "it is missing, or does not match its hash"));
    };
    match key {
        None => Ok((record, Author::Unknown)),
        Some(_) if seal.is_empty() => Ok((record, Author::Unknown)),
        Some(key) if seal == key.record_seal(log, &record) => Ok((record, Author::Referee)),
        Some(_) => Err(StoreError::damaged(log, index, "it has changed since the referee put its seal on it")),
    }
}

/// The record in `row` and what follows its hashes, if it is whole and has this index.
fn record_and_seal(row: &Row, index: u64) -> Option<(Record, &[u8])> {
    let commit = match row.try_get::<_, Option<&[u8]>>(1).ok()? {
        Some(id) => Some(CommitId(id.try_into().ok()?)),
        None => None,
    };
    let (hashes, seal) = row.try_get::<_, &[u8]>(2).ok()?.as_chunks();
    let hashes: Vec<Hash> = hashes.iter().copied().map(Hash).collect();
    let entry: Vec<u8> = row.try_get(3).ok()?;
    let stored_index: i64 = row.try_get(0).ok()?;
    if stored_index != index.cast_signed() || hashes.first() != Some(&leaf_hash(&entry)) {
        return None;
    }
    Some((Record { index, commit, hashes, entry }, seal))
}

/// A log's number and id, from a row of `number, log` in `countersign_logs`.
pub fn numbered_log(row: &Row) -> Option<(u64, LogId)> {
    let number: i64 = row.try_get(0).ok()?;
    let id: &[u8] = row.try_get(1).ok()?;
    Some((number.cast_unsigned(), LogId(id.try_into().ok()?)))
}
