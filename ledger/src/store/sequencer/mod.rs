//! One open log over a store: judge, make durable, and only then apply.

mod known_signatures;
mod pool;

use std::sync::Arc;

use known_signatures::KnownSignatures;
use pool::Pool;
pub use pool::Proposal;
use rayon::prelude::*;
use serde_json::Value;

use crate::crypto::{Verified, Verifier};
use crate::format::{Body, CommitId, Entry, LogId, Rejection};
use crate::log::{Checked, Game, Log, Pending, Replay, Verdict};
use crate::store::{Author, Store, StoreError, StoredTree};
use crate::tlog::{Hash, Notary, Receipt, Record};

/// Changes whenever the serde form of a [`Log`] does, or the way in which it is read. A snapshot with another tag is
/// ignored.
const SNAPSHOT_TAG: &[u8] = b"snapshot 3\n";
/// The fewest entries between two snapshots.
const SNAPSHOT_ENTRIES: u64 = 256;
/// A large state is saved less often, so that snapshots cost each entry this many bytes at most.
const SNAPSHOT_BYTES_PER_ENTRY: u64 = 128;
/// After this many entries of an unknown author a snapshot is saved at once, so that they are not verified again.
const SNAPSHOT_UNKNOWN_ENTRIES: usize = 16;
/// Entries read from the store at once.
const PAGE: u64 = 256;
/// How far the clock of another process may be ahead, in milliseconds.
const CLOCK_ALLOWANCE: u64 = 60_000;

/// Gives the time in Unix milliseconds.
type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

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
    known_signatures: KnownSignatures,
    /// The size at which the next snapshot is due.
    snapshot_due: u64,
    clock: Option<Clock>,
}

impl<G: Game> Sequencer<G> {
    /// Stores the first entry of a log from [`Log::begin`]. [`StoreError::Conflict`] means that it exists.
    pub fn create(store: Arc<dyn Store>, log: Log<G>, first: &Record) -> Result<Self, StoreError> {
        store.append(&log.id(), std::slice::from_ref(first))?;
        Ok(Self::over(store, log))
    }

    /// Opens a log from its last snapshot and the entries after it, which are checked as in [`Self::catch_up`].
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
        Self {
            snapshot_due: log.size() + SNAPSHOT_ENTRIES,
            log,
            store,
            known_signatures: KnownSignatures::default(),
            clock: None,
        }
    }

    /// From now on, a forfeit of an unknown author is not taken while `clock` says that it is not due. A forfeit has no
    /// signature, so anyone who can write to the store could make one. The clock gives Unix milliseconds.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock: Some(clock), ..self }
    }

    fn is_early_forfeit(&self, checked: &Checked) -> bool {
        let is_forfeit = checked.entry().is_some_and(|entry| matches!(entry.body, Body::Ruling));
        let is_early = |clock: &Clock| {
            self.log.deadline().is_some_and(|deadline| deadline > clock().saturating_add(CLOCK_ALLOWANCE))
        };
        is_forfeit && self.clock.as_ref().is_some_and(is_early)
    }

    /// The log as it stands.
    pub fn log(&self) -> &Log<G> {
        &self.log
    }

    /// Applies the entries that the store has and this sequencer has not seen.
    ///
    /// Each is judged again. Its signatures are verified too, unless the store knows that the referee wrote it.
    pub fn catch_up(&mut self) -> Result<(), StoreError> {
        let id = self.log.id();
        let size = self.store.size(&id)?;
        if size < self.log.size() {
            return Err(StoreError::lost_entries(&id, size));
        }
        let verifier = Verifier::default();
        let mut unknown_entries = 0;
        while self.log.size() < size {
            let page = self.store.read_with_authors(&id, self.log.size()..size.min(self.log.size() + PAGE))?;
            unknown_entries += page.iter().filter(|(_, author)| *author != Author::Referee).count();
            for (stored, author, checked) in check_page(page, &verifier) {
                if author != Author::Referee && self.is_early_forfeit(&checked) {
                    return Err(StoreError::damaged(&id, stored.index, "it is a forfeit that is not due yet"));
                }
                // This comes first, since an entry that has been applied cannot be taken back.
                if self.log.tree().completed_by(&stored.entry) != stored.hashes {
                    let why = "its hashes are not those of the log before it";
                    return Err(StoreError::damaged(&id, stored.index, why));
                }
                checked.append_to(&mut self.log).map_err(|fault| StoreError::damaged(&id, stored.index, fault.why))?;
            }
        }
        if unknown_entries >= SNAPSHOT_UNKNOWN_ENTRIES {
            self.snapshot_due = self.log.size();
        }
        self.save_snapshot();
        Ok(())
    }

    /// Enters the forfeit, if one is due at `now`.
    pub fn tick(&mut self, now: u64) -> Result<(), StoreError> {
        self.retrying(|this| this.log.forfeit(now).map_or(Ok(()), |forfeit| this.enter(forfeit)))
    }

    /// Judges `sent`, alone and then with any kept signatures, and makes the outcome durable.
    pub fn submit(&mut self, sent: &Verified, now: u64) -> Result<Result<Acknowledgement, Rejection>, StoreError> {
        self.retrying(|this| {
            this.tick(now)?;
            match this.judge(sent, now, true)? {
                Verdict::Accepted(pending) => {
                    this.store.append(&this.log.id(), std::slice::from_ref(&pending.record))?;
                    Ok(Ok(this.acknowledge(sent, pending)))
                }
                Verdict::Logged(rejection, pending) => match this.accepted_before(sent)? {
                    Some(earlier) => Ok(Ok(earlier)),
                    None => this.enter(pending).map(|()| Err(rejection)),
                },
                Verdict::Dropped(rejection) => Ok(this.accepted_before(sent)?.ok_or(rejection)),
            }
        })
    }

    /// Enters each commit that passes as it was sent, with one sync for them all. The others are `None`, and are left
    /// for [`Self::submit`]. All the logs must be over one store.
    pub fn accept_all(commits: Vec<(&mut Self, &Verified)>, now: u64) -> Vec<Option<Acknowledgement>> {
        let passing = |(this, sent): &(&mut Self, &Verified)| match this
            .log
            .forfeit(now)
            .is_none()
            .then(|| this.log.judge(sent, now))
        {
            Some(Verdict::Accepted(pending)) => Some(pending),
            _ => None,
        };
        let pending: Vec<_> = commits.iter().map(passing).collect();
        let appends = commits
            .iter()
            .zip(&pending)
            .filter_map(|((this, _), pending)| Some((this.log.id(), vec![pending.as_ref()?.record.clone()])));
        let Some((first, _)) = commits.first() else { return Vec::new() };
        let mut outcomes = first.store.append_all(appends.collect()).into_iter();
        let entered = commits.into_iter().zip(pending).map(|((this, sent), pending)| {
            let pending = pending?;
            outcomes.next()?.ok().map(|()| this.acknowledge(sent, pending))
        });
        entered.collect()
    }

    /// The verdict that `sent` would get, as the ruling if it would be accepted. Nothing is kept.
    pub fn check(&mut self, sent: &Verified, now: u64) -> Result<Result<Option<Value>, Rejection>, StoreError> {
        self.retrying(|this| match this.judge(sent, now, false)? {
            Verdict::Accepted(pending) => Ok(Ok(pending.entry.ruling)),
            Verdict::Logged(rejection, _) | Verdict::Dropped(rejection) => {
                Ok(this.accepted_before(sent)?.map(|earlier| earlier.ruling).ok_or(rejection))
            }
        })
    }

    /// The commits on `contract` that lack nothing but its rules' consent, oldest first.
    pub fn proposals(&self, contract: &str) -> Result<Vec<Proposal>, StoreError> {
        let Ok(account) = self.log.account(contract) else { return Ok(Vec::new()) };
        let pool = Pool::decode(&self.store.pool(&self.log.id(), contract)?, account, &self.known_signatures);
        let open = pool.all().filter_map(|kept| {
            let rules = match self.log.judge(&kept, self.log.time()) {
                Verdict::Accepted(_) => Vec::new(),
                Verdict::Logged(Rejection::Rules(rules), _) | Verdict::Dropped(Rejection::Rules(rules)) => rules,
                _ => return None,
            };
            Some(Proposal { id: kept.commit().id(), envelope: kept.envelope().clone(), rules })
        });
        Ok(open.collect())
    }

    /// The log's verdict, with pooling; `keep` adds the signatures of a refused commit to the pool. A logged refusal is
    /// always about the signatures as sent; the answer says what the pooled ones still lack, unless they brought a
    /// refusal of their own.
    ///
    /// A commit that passes as sent costs no read, for appending it shows that the log had not grown. Any other verdict
    /// is a [`StoreError::Conflict`] if it has.
    fn judge(&self, sent: &Verified, now: u64, keep: bool) -> Result<Verdict<G>, StoreError> {
        let (id, contract, mut verdict) = (self.log.id(), sent.commit().contract(), self.log.judge(sent, now));
        let current = || (self.store.size(&id)? == self.log.size()).then_some(()).ok_or(StoreError::Conflict);
        let (alone, account) = match (&mut verdict, self.log.account(contract)) {
            (Verdict::Accepted(_), _) => return Ok(verdict),
            (Verdict::Logged(Rejection::Rules(alone), _) | Verdict::Dropped(Rejection::Rules(alone)), Ok(account)) => {
                (alone, account)
            }
            _ => return current().map(|()| verdict),
        };
        let together = loop {
            // In this order, a pool that is not for this head is for an earlier one, and can be replaced.
            let stored = self.store.pool(&id, contract)?;
            current()?;
            let mut pool = Pool::decode(&stored, account, &self.known_signatures);
            let mut joined = sent.clone();
            let found = pool.find(sent);
            let more = found.as_ref().is_some_and(|kept| joined.absorb(kept, |_| true));
            let together = more.then(|| self.log.judge(&joined, now));
            if matches!(together, Some(Verdict::Accepted(_))) || !keep || !pool.keep(sent, found) {
                break together;
            }
            match self.store.swap_pool(&id, contract, &stored, &pool.encode()) {
                Err(StoreError::Conflict) => {}
                swapped => break swapped.map(|()| together)?,
            }
        };
        match together {
            Some(accepted @ Verdict::Accepted(_)) => return Ok(accepted),
            Some(Verdict::Logged(Rejection::Rules(together), _) | Verdict::Dropped(Rejection::Rules(together)))
                if together.iter().all(|rule| alone.iter().any(|same| same.name == rule.name)) =>
            {
                *alone = together;
            }
            _ => {}
        }
        Ok(verdict)
    }

    fn accepted_before(&self, sent: &Verified) -> Result<Option<Acknowledgement>, StoreError> {
        let (commit, log) = (sent.commit(), self.log.id());
        // A commit on the head cannot be in the log: it would be the head itself.
        if !self.log.addressee(commit).is_ok_and(|account| account.head() != commit.parent()) {
            return Ok(None);
        }
        let Some(index) = self.store.find(&log, &commit.id())? else { return Ok(None) };
        if index >= self.log.size() {
            // Another process has just entered it, and this one signs only for entries that it has applied.
            return Err(StoreError::Conflict);
        }
        let record = self.store.record(&log, index)?;
        let entry = Entry::parse(&record.entry).map_err(|why| StoreError::damaged(&log, index, why))?;
        let accepts_it = matches!(&entry.body, Body::Commit(accepted) if accepted.commit.id() == commit.id());
        if !accepts_it || record.index != index {
            return Err(StoreError::damaged(&log, index, "it is listed under a commit that it does not accept"));
        }
        let (root, proof) = StoredTree::new(&*self.store, log).prove_last(&record, self.log.tree())?;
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
                return Err(StoreError::damaged(&self.log.id(), size, "the store refuses it, yet does not have it"));
            }
        }
    }

    fn enter(&mut self, pending: Pending<G>) -> Result<(), StoreError> {
        self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
        self.log.apply(pending);
        self.save_snapshot();
        Ok(())
    }

    /// Applies the entry that accepts `sent`, once it is durable.
    fn acknowledge(&mut self, sent: &Verified, pending: Pending<G>) -> Acknowledgement {
        let proof = self.log.tree().edge().collect();
        let (Entry { index, ruling, .. }, _) = self.log.apply(pending);
        self.save_snapshot();
        let (id, log, root) = (sent.commit().id(), self.log.id(), self.log.tree().root());
        Acknowledgement { id, index, ruling, fresh: true, log, root, proof }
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

/// Each record with its entry parsed, and with its signatures verified unless the referee wrote it.
fn check_page(page: Vec<(Record, Author)>, verifier: &Verifier) -> Vec<(Record, Author, Checked)> {
    let check = |(record, author): (Record, Author)| {
        let checked = match author {
            Author::Referee => Checked::trusting(record.entry.clone()),
            Author::Unknown => Checked::new(record.entry.clone(), verifier),
        };
        (record, author, checked)
    };
    // Only signatures take long enough to be worth waking other threads for.
    if page.iter().all(|(_, author)| *author == Author::Referee) {
        page.into_iter().map(check).collect()
    } else {
        page.into_par_iter().map(check).collect()
    }
}

/// The log in the stored snapshot, if there is one and it is of these very entries.
fn restore<G: Game>(store: &dyn Store, id: LogId, size: u64) -> Result<Option<Log<G>>, StoreError> {
    let snapshot = store.snapshot(&id)?.unwrap_or_default();
    let log = snapshot.strip_prefix(SNAPSHOT_TAG).and_then(|json| serde_json::from_slice::<Log<G>>(json).ok());
    let Some(log) = log.filter(|log| log.id() == id && log.size() <= size) else { return Ok(None) };
    Ok((StoredTree::new(store, id).root(log.size())? == log.tree().root()).then_some(log))
}
