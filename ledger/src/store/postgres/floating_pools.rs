//! The pools of floating commits, as rows of `countersign_pools`.
//!
//! There, the column `contract` has the byte 0xFF, the hash of the contract's name, and the commit's id. No name starts
//! with that byte, since UTF-8 never uses it. So these rows need no table of their own, and a release that knows
//! nothing of them passes over them.

use super::connections::Connections;
use crate::format::{CommitId, LogId};
use crate::store::{FloatingPools, StoreError};

fn row_key(contract: &str, commit: &CommitId) -> Vec<u8> {
    [&[0xff], &blake3::hash(contract.as_bytes()).as_bytes()[..], &commit.0[..]].concat()
}

impl FloatingPools for Connections {
    fn row(&self, log: &LogId, contract: &str, commit: &CommitId) -> Result<Vec<u8>, StoreError> {
        let query = "SELECT pool FROM countersign_pools WHERE log = $1 AND contract = $2";
        let found = self.query(query, &[&&log.0[..], &row_key(contract, commit)])?;
        let Some(row) = found.first() else { return Ok(Vec::new()) };
        row.try_get(0).map_err(|error| self.database.explain(&error))
    }

    fn swap_row(
        &self,
        log: &LogId,
        contract: &str,
        commit: &CommitId,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), StoreError> {
        let key = row_key(contract, commit);
        let changed = if new.is_empty() {
            let delete = "DELETE FROM countersign_pools WHERE log = $1 AND contract = $2 AND pool = $3 RETURNING true";
            self.query(delete, &[&&log.0[..], &key, &old])?
        } else if old.is_empty() {
            let insert = "INSERT INTO countersign_pools AS kept VALUES ($1, $2, $3) \
                          ON CONFLICT (log, contract) DO UPDATE SET pool = $3 WHERE kept.pool = '' RETURNING true";
            self.query(insert, &[&&log.0[..], &key, &new])?
        } else {
            let update =
                "UPDATE countersign_pools SET pool = $4 WHERE log = $1 AND contract = $2 AND pool = $3 RETURNING true";
            self.query(update, &[&&log.0[..], &key, &old, &new])?
        };
        // To empty a row that is not there changes nothing, and is no conflict.
        if !changed.is_empty() || (old == new && self.row(log, contract, commit)? == old) {
            Ok(())
        } else {
            Err(StoreError::Conflict)
        }
    }

    fn rows(&self, log: &LogId, contract: &str) -> Result<Vec<(CommitId, Vec<u8>)>, StoreError> {
        let query = "SELECT contract, pool FROM countersign_pools WHERE log = $1 AND contract BETWEEN $2 AND $3";
        let lowest = row_key(contract, &CommitId([0; 32]));
        let highest = row_key(contract, &CommitId([0xff; 32]));
        let decode = |row: &tokio_postgres::Row| {
            let key: &[u8] = row.try_get(0).ok()?;
            Some((CommitId(*key.last_chunk()?), row.try_get(1).ok()?))
        };
        Ok(self.query(query, &[&&log.0[..], &lowest, &highest])?.iter().filter_map(decode).collect())
    }
}
