//! One open log over a store: judge, make durable, and only then apply.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::pool::Pool;
use crate::store::{Record, Store, StoreError};
use crate::tree::{Hash, StoredTree};
use crate::{
    Checked, CommitId, Entry, Game, Log, LogId, Notary, Pending, Proposal, Receipt, Rejection, Replay, Verdict,
    Verified, replay,
};

/// Changes whenever the serde form of a [`Log`] does. A snapshot with another tag is ignored.
const SNAPSHOT_TAG: &[u8] = b"snapshot 1\n";
/// The fewest entries between two snapshots.
const SNAPSHOT_ENTRIES: u64 = 256;
/// A large state is saved less often, so that snapshots cost each entry this many bytes at most.
const SNAPSHOT_BYTES_PER_ENTRY: u64 = 128;
/// Entries read from the store at once.
const PAGE: u64 = 256;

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
    log: LogId,
    root: Hash,
    proof: Vec<Hash>,
}

impl Acknowledgement {
    /// The receipt, for the tree that ends with this entry. So every retry gets the same one.
    pub fn receipt(&self, notary: &Notary) -> Receipt {
        Receipt { index: self.index, proof: self.proof.clone(), note: notary.sign(self.log, self.index + 1, self.root) }
    }
}

/// One log, open for commits. Its state never shows anything that is not durable.
pub struct Sequencer<G> {
    log: Log<G>,
    store: Arc<dyn Store>,
    pools: BTreeMap<String, Pool>,
    /// The size at which the next snapshot is due.
    snapshot_due: u64,
}

impl<G: Game> Sequencer<G> {
    /// Stores the first entry of a log from [`Log::begin`]. [`StoreError::Conflict`] means that it exists.
    pub fn create(store: Arc<dyn Store>, log: Log<G>, first: &Record) -> Result<Self, StoreError> {
        store.append(&log.id(), std::slice::from_ref(first))?;
        Ok(Self::over(store, log))
    }

    /// Opens a log from its last snapshot and the entries after it. No signature is verified again.
    pub fn open(store: Arc<dyn Store>, id: LogId) -> Result<Option<Self>, StoreError> {
        let size = store.size(&id)?;
        if size == 0 {
            return Ok(None);
        }
        let log = match restore(&*store, id, size)? {
            Some(log) => log,
            None => {
                let begun = Replay::begin(id, Checked::trusting(store.record(&id, 0)?.entry));
                begun.map_err(|fault| StoreError::damaged(&id, 0, fault.why))?.0.into_log()
            }
        };
        let mut sequencer = Self::over(store, log);
        sequencer.catch_up()?;
        Ok(Some(sequencer))
    }

    fn over(store: Arc<dyn Store>, log: Log<G>) -> Self {
        Self { snapshot_due: log.size() + SNAPSHOT_ENTRIES, log, store, pools: BTreeMap::new() }
    }

    /// The log as it stands.
    pub fn log(&self) -> &Log<G> {
        &self.log
    }

    /// Whether dropping it would lose kept signatures.
    pub fn has_proposals(&self) -> bool {
        !self.pools.is_empty()
    }

    /// Applies the entries that the store has and this sequencer has not seen.
    pub fn catch_up(&mut self) -> Result<(), StoreError> {
        let (id, size) = (self.log.id(), self.store.size(&self.log.id())?);
        while self.log.size() < size {
            for stored in self.store.read(&id, self.log.size()..size.min(self.log.size() + PAGE))? {
                let (entry, record) = replay::push(&mut self.log, Checked::trusting(stored.entry))
                    .map_err(|fault| StoreError::damaged(&id, stored.index, fault.why))?;
                if record.hashes != stored.hashes {
                    return Err(StoreError::damaged(
                        &id,
                        stored.index,
                        "its hashes are not those of the log before it",
                    ));
                }
                self.settle(&entry);
            }
        }
        self.save_snapshot();
        Ok(())
    }

    /// Enters the forfeit, if one is due at `now`.
    pub fn tick(&mut self, now: u64) -> Result<(), StoreError> {
        self.retrying(|this| this.log.forfeit(now).map_or(Ok(()), |forfeit| this.enter(forfeit).map(drop)))
    }

    /// Judges `sent`, alone and then with any kept signatures, and makes the outcome durable.
    pub fn submit(&mut self, sent: &Verified, now: u64) -> Result<Result<Acknowledgement, Rejection>, StoreError> {
        self.retrying(|this| {
            this.tick(now)?;
            if let Some(earlier) = this.accepted_before(sent)? {
                return Ok(Ok(earlier));
            }
            let rejection = match this.judge(sent, now) {
                Verdict::Accepted(pending) => {
                    let proof = this.log.tree().edge().collect();
                    let Entry { index, ruling, .. } = this.enter(pending)?;
                    let (id, log, root) = (sent.commit().id(), this.log.id(), this.log.tree().root());
                    return Ok(Ok(Acknowledgement { id, index, ruling, fresh: true, log, root, proof }));
                }
                Verdict::Logged(rejection, pending) => this.enter(pending).map(|_| rejection)?,
                Verdict::Dropped(rejection) => rejection,
            };
            if let (Rejection::Rules(_), Ok(account)) = (&rejection, this.log.account(sent.commit().contract()))
                && sent.envelope().signatures.keys().any(|key| account.has_key(key))
            {
                this.pools.entry(sent.commit().contract().to_owned()).or_default().keep(sent, account);
            }
            Ok(Err(rejection))
        })
    }

    /// The verdict that `sent` would get, as the ruling if it would be accepted. Nothing is kept.
    pub fn check(&self, sent: &Verified, now: u64) -> Result<Result<Option<Value>, Rejection>, StoreError> {
        if let Some(earlier) = self.accepted_before(sent)? {
            return Ok(Ok(earlier.ruling));
        }
        Ok(match self.judge(sent, now) {
            Verdict::Accepted(pending) => Ok(pending.entry.ruling),
            Verdict::Logged(rejection, _) | Verdict::Dropped(rejection) => Err(rejection),
        })
    }

    /// The commits on `contract` that lack nothing but its rules' consent, oldest first.
    pub fn proposals(&self, contract: &str) -> Vec<Proposal> {
        let kept = self.pools.get(contract).into_iter().flat_map(Pool::all);
        kept.filter_map(|kept| {
            let rules = match self.log.judge(kept, self.log.time()) {
                Verdict::Accepted(_) => Vec::new(),
                Verdict::Logged(Rejection::Rules(rules), _) | Verdict::Dropped(Rejection::Rules(rules)) => rules,
                _ => return None,
            };
            Some(Proposal { id: kept.commit().id(), envelope: kept.envelope().clone(), rules })
        })
        .collect()
    }

    /// The log's verdict, with pooling. A logged refusal is always about the signatures as sent; the answer says
    /// what the pooled ones still lack, unless they brought a refusal of their own.
    fn judge(&self, sent: &Verified, now: u64) -> Verdict<G> {
        let mut verdict = self.log.judge(sent, now);
        if let Verdict::Logged(Rejection::Rules(alone), _) | Verdict::Dropped(Rejection::Rules(alone)) = &mut verdict
            && let Some(joined) = self.pools.get(sent.commit().contract()).and_then(|pool| pool.complete(sent))
        {
            match self.log.judge(&joined, now) {
                accepted @ Verdict::Accepted(_) => return accepted,
                Verdict::Logged(Rejection::Rules(together), _) | Verdict::Dropped(Rejection::Rules(together))
                    if together.iter().all(|rule| alone.iter().any(|same| same.name == rule.name)) =>
                {
                    *alone = together;
                }
                _ => {}
            }
        }
        verdict
    }

    fn accepted_before(&self, sent: &Verified) -> Result<Option<Acknowledgement>, StoreError> {
        let (commit, log) = (sent.commit(), self.log.id());
        // A commit on the head cannot be in the log: it would be the head itself.
        if !self.log.addressee(commit).is_ok_and(|account| account.head() != commit.parent()) {
            return Ok(None);
        }
        let Some(index) = self.store.find(&log, &commit.id())? else { return Ok(None) };
        let entry = Entry::parse(&self.store.record(&log, index)?.entry)
            .map_err(|why| StoreError::damaged(&log, index, why))?;
        let tree = StoredTree::new(&*self.store, log);
        let (root, proof) = (tree.root(index + 1)?, tree.inclusion(index + 1, index)?);
        Ok(Some(Acknowledgement { id: commit.id(), index, ruling: entry.ruling, fresh: false, log, root, proof }))
    }

    /// Runs `attempt` again for as long as another writer gets to the store first.
    fn retrying<T>(&mut self, attempt: impl Fn(&mut Self) -> Result<T, StoreError>) -> Result<T, StoreError> {
        loop {
            let size = self.log.size();
            match attempt(self) {
                Err(StoreError::Conflict) => self.catch_up()?,
                done => return done,
            }
            if self.log.size() == size {
                return Err(StoreError::damaged(
                    &self.log.id(),
                    size,
                    "the store has lost entries that it had acknowledged",
                ));
            }
        }
    }

    fn enter(&mut self, pending: Pending<G>) -> Result<Entry, StoreError> {
        self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
        let (entry, _) = self.log.apply(pending);
        self.settle(&entry);
        self.save_snapshot();
        Ok(entry)
    }

    /// Drops the pools that `entry` has made useless.
    fn settle(&mut self, entry: &Entry) {
        if let crate::Body::Commit(envelope) = &entry.body {
            self.pools.remove(envelope.commit.contract());
        }
        if !self.pools.is_empty() && self.log.game().and_then(G::ended).is_some() {
            self.pools.clear();
        }
    }

    /// A snapshot is only a cache, so failing to save one is no reason to fail a commit.
    fn save_snapshot(&mut self) {
        if self.log.size() < self.snapshot_due {
            return;
        }
        let mut bytes = SNAPSHOT_TAG.to_vec();
        let encoded =
            serde_json::to_writer(&mut bytes, &self.log).map_err(|error| StoreError::Unavailable(error.to_string()));
        if let Err(error) = encoded.and_then(|()| self.store.save_snapshot(&self.log.id(), &bytes)) {
            tracing::warn!(log = %self.log.id(), %error, "snapshot not saved");
        }
        self.snapshot_due = self.log.size() + SNAPSHOT_ENTRIES.max(bytes.len() as u64 / SNAPSHOT_BYTES_PER_ENTRY);
    }
}

/// The log in the stored snapshot, if there is one and it is of these very entries.
fn restore<G: Game>(store: &dyn Store, id: LogId, size: u64) -> Result<Option<Log<G>>, StoreError> {
    let snapshot = store.snapshot(&id)?.unwrap_or_default();
    let log = snapshot.strip_prefix(SNAPSHOT_TAG).and_then(|json| serde_json::from_slice::<Log<G>>(json).ok());
    let Some(log) = log.filter(|log| log.id() == id && log.size() <= size) else { return Ok(None) };
    Ok((StoredTree::new(store, id).root(log.size())? == log.tree().root()).then_some(log))
}
