//! The answer to a commit that is accepted, whether now or earlier.

use serde_json::Value;

use crate::format::{Body, Commit, CommitId, Entry, LogId};
use crate::log::{Game, Log};
use crate::store::{Store, StoreError, StoredTree};
use crate::tlog::{Hash, Notary, Receipt};

/// The referee's answer to an accepted commit. The entry is durable.
#[derive(Clone, Debug)]
pub struct Acknowledgement {
    /// The commit.
    pub id: CommitId,
    /// Its entry.
    pub index: u64,
    /// What the game made of it.
    pub ruling: Option<Value>,
    /// Whether this submission is the one that had it accepted.
    pub fresh: bool,
    pub(super) log: LogId,
    /// The root of the tree that ends with the entry.
    pub(super) root: Hash,
    /// The proof that the entry is in that tree.
    pub(super) proof: Vec<Hash>,
}

impl Acknowledgement {
    /// The receipt. It is for the tree that ends with this entry, so that every retry gets the same one.
    pub fn receipt(&self, notary: &Notary) -> Receipt {
        Receipt { index: self.index, proof: self.proof.clone(), note: notary.sign(self.log, self.index + 1, self.root) }
    }

    /// The acknowledgement of `commit`, if `log` has accepted it already.
    pub(super) fn find_earlier<G: Game>(
        store: &dyn Store,
        log: &Log<G>,
        commit: &Commit,
    ) -> Result<Option<Self>, StoreError> {
        let Ok(account) = log.addressee(commit) else { return Ok(None) };
        // If the commit had been accepted, the head would have moved past its parent. This spares most searches.
        if account.head() == commit.parent() {
            return Ok(None);
        }
        let log_id = log.id();
        let Some(index) = store.find(&log_id, &commit.id())? else { return Ok(None) };
        if index >= log.size() {
            // Another process has just entered it, and this one signs only for entries that it has applied.
            return Err(StoreError::Conflict);
        }
        let record = store.record(&log_id, index)?;
        let entry = Entry::parse(&record.entry).map_err(|why| StoreError::damaged(&log_id, index, why))?;
        let accepts_it = matches!(&entry.body, Body::Commit(accepted) if accepted.commit.id() == commit.id());
        if !accepts_it || record.index != index {
            return Err(StoreError::damaged(&log_id, index, "it is listed under a commit that it does not accept"));
        }
        let (root, proof) = StoredTree::new(store, log_id).prove_last(&record, log.tree())?;
        Ok(Some(Self { id: commit.id(), index, ruling: entry.ruling, fresh: false, log: log_id, root, proof }))
    }
}
