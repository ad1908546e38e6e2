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

impl Entry {
    /// Its record, as the next leaf of `tree`.
    pub fn to_record(&self, tree: &Frontier) -> Record {
        let entry = self.to_bytes();
        let commit = if let Body::Commit(envelope) = &self.body { Some(envelope.commit.id()) } else { None };
        Record { index: self.index, commit, hashes: tree.completed_by(&entry), entry }
    }
}
