//! An entry together with its part of the tree.

use super::{Frontier, Hash};
use crate::format::{Body, CommitId, Entry};

/// One entry, with what is needed to prove and to find it.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Its place in its log.
    pub index: u64,
    /// The commit that it accepts, if it accepts one.
    pub commit: Option<CommitId>,
    /// Its leaf hash, then the root of each subtree that it completes. Never empty.
    pub hashes: Vec<Hash>,
    /// Its exact bytes.
    pub entry: Vec<u8>,
}

impl Record {
    /// The record of an `entry` that accepts no commit, as the next leaf of `tree`, which then takes it.
    pub fn appended_to(tree: &mut Frontier, entry: Vec<u8>) -> Self {
        let record = Self { index: tree.size(), commit: None, hashes: tree.completed_by(&entry), entry };
        tree.push(&record.hashes);
        record
    }
}

impl Entry {
    /// Its record, as the next leaf of `tree`.
    pub fn to_record(&self, tree: &Frontier) -> Record {
        let entry = self.to_bytes();
        let commit = if let Body::Commit(envelope) = &self.body { Some(envelope.commit.id()) } else { None };
        Record { index: self.index, commit, hashes: tree.completed_by(&entry), entry }
    }
}
