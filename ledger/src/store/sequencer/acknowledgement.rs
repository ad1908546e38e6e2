//! The answer to a commit that is accepted, or to a decline that is logged, whether now or earlier.

use serde_json::Value;

use crate::crypto::VerifiedDecline;
use crate::format::{Body, Commit, CommitId, Entry, LogId};
use crate::log::{Account, Game, Log};
use crate::store::{Store, StoreError, StoredTree};
use crate::tlog::{Hash, Notary, Receipt};

/// The referee's answer to an accepted commit, or to a logged decline. The entry is durable.
#[derive(Clone, Debug)]
pub struct Acknowledgement {
    /// The commit.
    pub id: CommitId,
    /// Its entry.
    pub index: u64,
    /// What the game made of it.
    pub ruling: Option<Value>,
    /// Whether this submission is the one that had it entered.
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
        if !may_be_accepted(log, account, commit) {
            return Ok(None);
        }
        let log_id = log.id();
        let Some(index) = store.find(&log_id, &commit.id())? else { return Ok(None) };
        if index >= log.size() {
            // Another process has just entered it, and this one signs only for entries that it has applied.
            return Err(StoreError::Conflict);
        }
        let accepts_it =
            |entry: &Entry| matches!(&entry.body, Body::Commit(accepted) if accepted.commit.id() == commit.id());
        let fault = "it is listed under a commit that it does not accept";
        Self::of_entry(store, log, commit.id(), index, accepts_it, fault).map(Some)
    }

    /// The acknowledgement of `decline`, which `log` has in the entry `index`.
    pub(super) fn of_earlier_decline<G: Game>(
        store: &dyn Store,
        log: &Log<G>,
        decline: &VerifiedDecline,
        index: u64,
    ) -> Result<Self, StoreError> {
        let id = decline.commit().id();
        let declines_it =
            |entry: &Entry| entry.is_decline() && entry.envelope().is_some_and(|sent| sent.commit.id() == id);
        Self::of_entry(store, log, id, index, declines_it, "it is not the decline that the log has there")
    }

    /// The acknowledgement of the stored entry `index`. Unless that `is_meant`, the store is damaged with `fault`.
    fn of_entry<G: Game>(
        store: &dyn Store,
        log: &Log<G>,
        id: CommitId,
        index: u64,
        is_meant: impl FnOnce(&Entry) -> bool,
        fault: &str,
    ) -> Result<Self, StoreError> {
        let log_id = log.id();
        let record = store.record(&log_id, index)?;
        let entry = Entry::parse(&record.entry).map_err(|why| StoreError::damaged(&log_id, index, why))?;
        if !is_meant(&entry) || record.index != index {
            return Err(StoreError::damaged(&log_id, index, fault));
        }
        let (root, proof) = StoredTree::new(store, log_id).prove_last(&record, log.tree())?;
        Ok(Self { id, index, ruling: entry.ruling, fresh: false, log: log_id, root, proof })
    }
}

/// Whether what `log` has in memory leaves it possible that it has accepted `commit`. This spares most searches.
fn may_be_accepted<G: Game>(log: &Log<G>, account: &Account, commit: &Commit) -> bool {
    match commit.expires() {
        // An accepted floating commit is remembered at least until an entry's time has reached its expiry.
        Some(expires) if commit.is_floating() => expires <= log.time() || account.has_floated(commit.id(), expires),
        // The head would have moved past its parent.
        _ => account.head() != commit.parent(),
    }
}
