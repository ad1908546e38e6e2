//! Seals, by which a referee knows its own writing in a store that others can write to.
//!
//! A checksum shows accidents, but whoever changes a value can change its checksum too. A seal is a BLAKE3 hash under
//! a key that is derived from the referee's private key, so only the referee's processes can make one.

use crate::format::LogId;
use crate::tlog::{Notary, Record};

/// The secret with which a referee's records and snapshots are sealed. It comes from [`Notary::seal_key`].
#[derive(Clone)]
#[non_exhaustive]
pub struct SealKey {
    for_records: [u8; 32],
    for_snapshots: [u8; 32],
}

impl Notary {
    /// The secret by which it knows its own writing in a store.
    pub fn seal_key(&self) -> SealKey {
        SealKey {
            for_records: self.secret_key().derive_secret("countersign store record seal v1"),
            for_snapshots: self.secret_key().derive_secret("countersign store snapshot seal v1"),
        }
    }
}

impl SealKey {
    /// The seal of a record in `log`. It covers the entry through the first hash, which a store must check as well.
    pub fn record_seal(&self, log: &LogId, record: &Record) -> [u8; 16] {
        let mut hasher = blake3::Hasher::new_keyed(&self.for_records);
        hasher.update(&log.0);
        hasher.update(&record.index.to_be_bytes());
        hasher.update(&[u8::from(record.commit.is_some())]);
        if let Some(commit) = &record.commit {
            hasher.update(&commit.0);
        }
        for hash in &record.hashes {
            hasher.update(&hash.0);
        }
        let mut seal = [0; 16];
        hasher.finalize_xof().fill(&mut seal);
        seal
    }

    /// `snapshot` behind its seal.
    pub fn seal_snapshot(&self, snapshot: &[u8]) -> Vec<u8> {
        [blake3::keyed_hash(&self.for_snapshots, snapshot).as_bytes(), snapshot].concat()
    }

    /// What [`Self::seal_snapshot`] was given, unless `stored` has changed or was made without this key.
    pub fn unseal_snapshot<'a>(&self, stored: &'a [u8]) -> Option<&'a [u8]> {
        let (seal, snapshot) = stored.split_first_chunk::<32>()?;
        (blake3::keyed_hash(&self.for_snapshots, snapshot) == *seal).then_some(snapshot)
    }
}
