//! One open log over a store: judge, make durable, and only then apply.
//!
//! Several processes may share a store. An append fails with [`StoreError::Conflict`] if another was first, and the
//! sequencer then applies the entries that it has missed and judges again.

mod acknowledgement;
mod eviction;
mod floating_pool;
mod known_signatures;
mod pool;
mod pooling;
mod snapshot;

use std::sync::Arc;

pub use acknowledgement::Acknowledgement;
use floating_pool::Upkeep;
use known_signatures::KnownSignatures;
pub use pool::Proposal;
use pooling::{Pooling, RefusedSignatures};
use rayon::prelude::*;
use serde_json::Value;
use snapshot::Snapshots;

use crate::crypto::{Verified, VerifiedDecline, Verifier};
use crate::format::{Body, Commit, LogId, Rejection};
use crate::log::{Checked, Declining, Game, Log, Pending, Replay, Verdict};
use crate::store::{Author, Store, StoreError};
use crate::tlog::Record;

/// After this many entries of an unknown author a snapshot is saved at once, so that they are not verified again.
const SNAPSHOT_UNKNOWN_ENTRIES: usize = 16;
/// Entries read from the store at once.
const PAGE: u64 = 256;
/// How far the clock of another process may be ahead, in milliseconds.
const CLOCK_ALLOWANCE: u64 = 60_000;

/// Gives the time in Unix milliseconds.
type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// One log, open for commits. Its state never shows anything that is not durable.
pub struct Sequencer<G> {
    log: Log<G>,
    store: Arc<dyn Store>,
    known_signatures: KnownSignatures,
    upkeep: Upkeep,
    snapshots: Snapshots,
    clock: Option<Clock>,
    /// The time that it was last given.
    present: u64,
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
        let log = match snapshot::restore(&*store, id, size)? {
            Some(log) => log,
            None => {
                let first = Checked::trusting(store.record(&id, 0)?.entry);
                let (replay, ..) = Replay::begin(id, first).map_err(|fault| StoreError::damaged(&id, 0, fault.why))?;
                replay.into_log()
            }
        };
        let mut sequencer = Self::over(store, log);
        sequencer.catch_up()?;
        Ok(Some(sequencer))
    }

    fn over(store: Arc<dyn Store>, log: Log<G>) -> Self {
        Self {
            snapshots: Snapshots::starting_at(log.size()),
            log,
            store,
            known_signatures: KnownSignatures::default(),
            upkeep: Upkeep::default(),
            clock: None,
            present: 0,
        }
    }

    /// From now on, a forfeit of an unknown author is not taken while `clock` says that it is not due. A forfeit has no
    /// signature, so anyone who can write to the store could make one. The clock gives Unix milliseconds.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock: Some(clock), ..self }
    }

    /// Whether `checked` is a forfeit whose deadline has not come by this sequencer's clock.
    fn is_early_forfeit(&self, checked: &Checked) -> bool {
        let Some(clock) = &self.clock else { return false };
        let is_forfeit = checked.entry().is_some_and(|entry| matches!(entry.body, Body::Ruling));
        is_forfeit && self.log.deadline().is_some_and(|deadline| deadline > clock().saturating_add(CLOCK_ALLOWANCE))
    }

    /// The log as it stands.
    pub fn log(&self) -> &Log<G> {
        &self.log
    }

    /// The time at which a commit would be judged: the later of the last entry's and the one that it was last given.
    pub fn time(&self) -> u64 {
        self.present.max(self.log.time())
    }

    /// Gives it the present time, in Unix milliseconds, for [`Self::time`] and [`Self::proposals`]. Nothing is entered
    /// or forgotten. [`Self::tick`], [`Self::submit`] and [`Self::decline`] give it their time too.
    pub fn set_time(&mut self, now: u64) {
        self.present = now;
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
            self.snapshots.make_due();
        }
        self.snapshots.save_if_due(&*self.store, &self.log);
        Ok(())
    }

    /// Enters the forfeit, if one is due at `now`.
    pub fn tick(&mut self, now: u64) -> Result<(), StoreError> {
        self.set_time(now);
        self.catching_up_on_conflict(|this| match this.log.forfeit(now) {
            Some(forfeit) => this.enter(forfeit),
            None => Ok(()),
        })
    }

    /// Judges `sent`, alone and then with any kept signatures, and makes the outcome durable.
    ///
    /// The outer error is a failure of the store, and the inner one is a refusal. A commit that was accepted before is
    /// acknowledged again, so a sender may safely repeat it.
    pub fn submit(&mut self, sent: &Verified, now: u64) -> Result<Result<Acknowledgement, Rejection>, StoreError> {
        self.catching_up_on_conflict(|this| this.submit_once(sent, now))
    }

    fn submit_once(&mut self, sent: &Verified, now: u64) -> Result<Result<Acknowledgement, Rejection>, StoreError> {
        self.tick(now)?;
        let (rejection, refusal_entry) = match self.pooling().judge(sent, now, RefusedSignatures::Keep)? {
            Verdict::Accepted(pending) => {
                self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
                let signatures = pending.entry.envelope().map_or(0, |passed| passed.signatures.len());
                let acknowledgement = self.acknowledge(sent.commit(), pending);
                // A commit that passed as sent is seldom in the pool, so it is not worth a read. Tidying will find it.
                if signatures > sent.signers().len() {
                    self.pooling().prune(sent.commit());
                }
                return Ok(Ok(acknowledgement));
            }
            Verdict::Logged(rejection, pending) => (rejection, Some(pending)),
            Verdict::Dropped(rejection) => (rejection, None),
        };
        if let Some(earlier) = Acknowledgement::find_earlier(&*self.store, &self.log, sent.commit())? {
            return Ok(Ok(earlier));
        }
        if let Some(pending) = refusal_entry {
            self.enter(pending)?;
        }
        Ok(Err(rejection))
    }

    /// Judges a decline, and makes it durable. From then on that key's signature does not count for the commit.
    ///
    /// The outer error is a failure of the store, and the inner one is a refusal. A decline that was logged before is
    /// acknowledged again, for as long as the log remembers it.
    pub fn decline(
        &mut self,
        decline: &VerifiedDecline,
        now: u64,
    ) -> Result<Result<Acknowledgement, Rejection>, StoreError> {
        self.catching_up_on_conflict(|this| this.decline_once(decline, now))
    }

    fn decline_once(
        &mut self,
        decline: &VerifiedDecline,
        now: u64,
    ) -> Result<Result<Acknowledgement, Rejection>, StoreError> {
        let commit = decline.commit();
        if let Err(rejection) = self.log.addressee_of_decline(commit) {
            return Ok(Err(rejection));
        }
        self.tick(now)?;
        let earlier_index = match self.log.judge_decline(decline, now) {
            Ok(Declining::Logged(pending)) => {
                self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
                let acknowledgement = self.acknowledge(commit, *pending);
                self.pooling().prune(commit);
                return Ok(Ok(acknowledgement));
            }
            Ok(Declining::Repeated(index)) => Ok(index),
            Err(rejection) => Err(rejection),
        };
        // No append will show whether another process has grown the log.
        self.pooling().check_up_to_date()?;
        if let Some(accepted) = Acknowledgement::find_earlier(&*self.store, &self.log, commit)? {
            return Ok(Err(Rejection::already_accepted(Some(accepted.index))));
        }
        match earlier_index {
            Ok(index) => Acknowledgement::of_earlier_decline(&*self.store, &self.log, decline, index).map(Ok),
            Err(rejection) => Ok(Err(rejection)),
        }
    }

    /// Enters each commit that passes as it was sent, with one sync for them all. The others are `None`, and are left
    /// for [`Self::submit`]. All the logs must be over one store.
    pub fn accept_all(commits: Vec<(&mut Self, &Verified)>, now: u64) -> Vec<Option<Acknowledgement>> {
        let Some((first, _)) = commits.first() else { return Vec::new() };
        let mut entries = Vec::with_capacity(commits.len());
        let mut appends = Vec::with_capacity(commits.len());
        for (sequencer, sent) in &commits {
            let entry = sequencer.entry_if_accepted_as_sent(sent, now);
            if let Some(pending) = &entry {
                appends.push((sequencer.log.id(), vec![pending.record.clone()]));
            }
            entries.push(entry);
        }
        // There is one outcome for each commit that has an entry, in the same order.
        let mut outcomes = first.store.append_all(appends).into_iter();
        let mut acknowledgements = Vec::with_capacity(commits.len());
        for ((sequencer, sent), entry) in commits.into_iter().zip(entries) {
            let Some(pending) = entry else {
                acknowledgements.push(None);
                continue;
            };
            let is_durable = outcomes.next() == Some(Ok(()));
            acknowledgements.push(is_durable.then(|| sequencer.acknowledge(sent.commit(), pending)));
        }
        acknowledgements
    }

    /// The entry that accepts `sent`, if no forfeit must come first and it needs no pooled signature.
    fn entry_if_accepted_as_sent(&self, sent: &Verified, now: u64) -> Option<Pending<G>> {
        if self.log.forfeit(now).is_some() {
            return None;
        }
        match self.log.judge(sent, now) {
            Verdict::Accepted(pending) => Some(pending),
            Verdict::Logged(..) | Verdict::Dropped(_) => None,
        }
    }

    /// The verdict that `sent` would get, as the ruling if it would be accepted. Nothing is kept.
    pub fn check(&mut self, sent: &Verified, now: u64) -> Result<Result<Option<Value>, Rejection>, StoreError> {
        self.catching_up_on_conflict(|this| match this.pooling().judge(sent, now, RefusedSignatures::Forget)? {
            Verdict::Accepted(pending) => Ok(Ok(pending.entry.ruling)),
            Verdict::Logged(rejection, _) | Verdict::Dropped(rejection) => {
                match Acknowledgement::find_earlier(&*this.store, &this.log, sent.commit())? {
                    Some(earlier) => Ok(Ok(earlier.ruling)),
                    None => Ok(Err(rejection)),
                }
            }
        })
    }

    /// The commits on `contract` that lack nothing at [`Self::time`] but its rules' consent. The floating ones come
    /// first and then those that name the head, each kind oldest first.
    pub fn proposals(&self, contract: &str) -> Result<Vec<Proposal>, StoreError> {
        self.pooling().proposals(contract, self.time())
    }

    fn pooling(&self) -> Pooling<'_, G> {
        Pooling { log: &self.log, store: &*self.store, known_signatures: &self.known_signatures, upkeep: &self.upkeep }
    }

    /// Runs `attempt`. Whenever another writer has got to the store first, it catches up and runs it again.
    fn catching_up_on_conflict<T>(
        &mut self,
        attempt: impl Fn(&mut Self) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        loop {
            let size = self.log.size();
            match attempt(self) {
                Err(StoreError::Conflict) => self.catch_up()?,
                done => return done,
            }
            // After a real conflict the log has grown. If it has not, this loop would never end.
            if self.log.size() == size {
                return Err(StoreError::damaged(&self.log.id(), size, "the store refuses it, yet does not have it"));
            }
        }
    }

    /// Makes an entry durable, and then applies it.
    fn enter(&mut self, pending: Pending<G>) -> Result<(), StoreError> {
        self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
        self.log.apply(pending);
        self.snapshots.save_if_due(&*self.store, &self.log);
        Ok(())
    }

    /// Applies the entry that accepts or declines `commit`. It must be durable already.
    fn acknowledge(&mut self, commit: &Commit, pending: Pending<G>) -> Acknowledgement {
        // The edge of the tree before a leaf is added is that leaf's inclusion proof.
        let proof = self.log.tree().edge().collect();
        let (entry, _) = self.log.apply(pending);
        self.snapshots.save_if_due(&*self.store, &self.log);
        Acknowledgement {
            id: commit.id(),
            index: entry.index,
            ruling: entry.ruling,
            fresh: true,
            log: self.log.id(),
            root: self.log.tree().root(),
            proof,
        }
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
