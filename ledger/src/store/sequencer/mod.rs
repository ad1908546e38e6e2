//! One open log over a store: judge, make durable, and only then apply.
//!
//! Several processes may share a store. An append fails with [`StoreError::Conflict`] if another was first, and the
//! sequencer then applies the entries that it has missed and judges again.

mod acknowledgement;
mod eviction;
mod floating_pool;
mod known_signatures;
mod listing;
mod loading;
mod pool;
mod pooling;
mod proposals;
mod runs;
mod snapshot;
mod spare_memory;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use acknowledgement::Acknowledgement;
use floating_pool::Upkeep;
use known_signatures::KnownSignatures;
use listing::Judgements;
pub use listing::{Assessed, Assessment, Listing};
pub use pool::Proposal;
use pooling::{Pooling, RefusedSignatures};
pub use proposals::Whereabouts;
use serde_json::Value;
use snapshot::Snapshots;
use spare_memory::SpareMemory;

use crate::crypto::{Verified, VerifiedDecline};
use crate::format::{Commit, Entry, LogId, Rejection};
use crate::log::{Checked, Declining, Game, Log, Pending, Replay, Verdict};
use crate::store::{Store, StoreError};
use crate::tlog::{Frontier, Record};

/// Gives the time in Unix milliseconds.
type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// One log, open for commits. Its state never shows anything that is not durable.
pub struct Sequencer<G> {
    log: Log<G>,
    /// While the log is not loaded, the durable tree that it had reached. That is empty if it has never been loaded.
    reached: Option<Frontier>,
    store: Arc<dyn Store>,
    known_signatures: KnownSignatures,
    judgements: Arc<Judgements>,
    upkeep: Upkeep,
    snapshots: Snapshots,
    clock: Option<Clock>,
    /// The time that it was last given.
    present: u64,
    /// Until the log has this size, it does not get ahead of the store.
    careful_until: u64,
    /// The bytes of memory beyond which no commit may take the log.
    memory_limit: usize,
}

impl<G: Game> Sequencer<G> {
    /// Stores the first entry of a log from [`Log::begin`]. [`StoreError::Conflict`] means that it exists.
    pub fn create(store: Arc<dyn Store>, log: Log<G>, first: &Record) -> Result<Self, StoreError> {
        store.append(&log.id(), std::slice::from_ref(first))?;
        Ok(Self::over(store, log))
    }

    /// Opens a log from its last snapshot and the entries after it, which are checked as in [`Self::catch_up`].
    pub fn open(store: Arc<dyn Store>, id: LogId) -> Result<Option<Self>, StoreError> {
        let Some(mut sequencer) = Self::unloaded(store, id)? else { return Ok(None) };
        sequencer.load()?;
        Ok(Some(sequencer))
    }

    /// Opens a log, but reads only its first entry until it is [loaded](Self::load).
    pub fn unloaded(store: Arc<dyn Store>, id: LogId) -> Result<Option<Self>, StoreError> {
        if store.size(&id)? == 0 {
            return Ok(None);
        }
        let first = Checked::trusting(store.record(&id, 0)?.entry);
        let (replay, ..) = Replay::begin(id, first).map_err(|fault| StoreError::damaged(&id, 0, fault.why))?;
        Ok(Some(Self { reached: Some(Frontier::default()), ..Self::over(store, replay.into_log()) }))
    }

    fn over(store: Arc<dyn Store>, log: Log<G>) -> Self {
        Self {
            log,
            reached: None,
            store,
            known_signatures: KnownSignatures::default(),
            judgements: Arc::default(),
            upkeep: Upkeep::default(),
            snapshots: Snapshots::default(),
            clock: None,
            present: 0,
            careful_until: 0,
            memory_limit: usize::MAX,
        }
    }

    /// From now on, a forfeit of an unknown author is not taken while `clock` says that it is not due. A forfeit has no
    /// signature, so anyone who can write to the store could make one. The clock gives Unix milliseconds.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock: Some(clock), ..self }
    }

    /// From now on, a commit or a decline that could take the log past so many `bytes` of memory is not judged, and
    /// fails with [`StoreError::Full`]. A commit that only deletes has an eighth more. Half of the bytes are set
    /// aside for the log's contracts, in equal parts.
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// About how many bytes of memory it takes.
    pub fn footprint(&self) -> usize {
        self.log.footprint() + self.judgements.footprint() + self.known_signatures.footprint()
    }

    fn has_memory_for(&self, sent: &Verified, now: u64) -> bool {
        let (name, change) = (sent.commit().contract(), sent.commit().change());
        let Ok(account) = self.log.account(name) else { return true };
        self.spare_memory(name).admits(account.contract(), change, sent.signers(), now)
    }

    fn spare_memory(&self, contract: &str) -> SpareMemory {
        SpareMemory::of(&self.log, contract, self.memory_limit)
    }

    /// The answer to `commit` when there is no memory to judge it. It may have been accepted before.
    fn without_memory(&self, commit: &Commit) -> Result<Acknowledgement, StoreError> {
        self.pooling().check_up_to_date()?;
        Acknowledgement::find_earlier(&*self.store, &self.log, commit)?.ok_or_else(|| self.out_of_memory())
    }

    fn out_of_memory(&self) -> StoreError {
        StoreError::memory_limit(self.memory_limit)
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

    /// Enters the forfeit, if one is due at `now`.
    pub fn tick(&mut self, now: u64) -> Result<(), StoreError> {
        self.set_time(now);
        self.catching_up_on_conflict(|this| match this.log.forfeit(now) {
            Some(forfeit) => this.enter(forfeit, Duration::ZERO),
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
        if !self.has_memory_for(sent, now) {
            return self.without_memory(sent.commit()).map(Ok);
        }
        let started = Instant::now();
        let verdict = self.pooling().judge(sent, now, RefusedSignatures::Keep)?;
        let took = started.elapsed();
        let (rejection, refusal_entry) = match verdict {
            Verdict::Accepted(pending) => {
                self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
                let was_pooled =
                    pending.entry.envelope().is_some_and(|passed| passed.signatures != sent.envelope().signatures);
                let acknowledgement = self.acknowledge(sent.commit(), pending, took);
                // A commit that passed as sent is seldom in the pool, so it is not worth a read. Tidying will find it.
                if was_pooled {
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
            self.enter(pending, took)?;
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
            Ok(Declining::Logged(_)) if self.spare_memory(commit.contract()).bytes == 0 => {
                return Err(self.out_of_memory());
            }
            Ok(Declining::Logged(pending)) => {
                self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
                let acknowledgement = self.acknowledge(commit, *pending, Duration::ZERO);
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

    /// The verdict that `sent` would get, as the ruling if it would be accepted. Nothing is kept.
    pub fn check(&mut self, sent: &Verified, now: u64) -> Result<Result<Option<Value>, Rejection>, StoreError> {
        self.catching_up_on_conflict(|this| this.check_once(sent, now))
    }

    fn check_once(&self, sent: &Verified, now: u64) -> Result<Result<Option<Value>, Rejection>, StoreError> {
        if !self.has_memory_for(sent, now) {
            return Ok(Ok(self.without_memory(sent.commit())?.ruling));
        }
        match self.pooling().judge(sent, now, RefusedSignatures::Forget)? {
            Verdict::Accepted(pending) => Ok(Ok(pending.entry.ruling)),
            Verdict::Logged(rejection, _) | Verdict::Dropped(rejection) => {
                match Acknowledgement::find_earlier(&*self.store, &self.log, sent.commit())? {
                    Some(earlier) => Ok(Ok(earlier.ruling)),
                    None => Ok(Err(rejection)),
                }
            }
        }
    }

    fn pooling(&self) -> Pooling<'_, G> {
        Pooling { log: &self.log, store: &*self.store, known_signatures: &self.known_signatures, upkeep: &self.upkeep }
    }

    /// Runs `attempt`. Whenever another writer has got to the store first, it catches up and runs it again.
    fn catching_up_on_conflict<T>(
        &mut self,
        attempt: impl Fn(&mut Self) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.load()?;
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

    /// Makes an entry durable, and then applies it. Judging it `took` so long.
    fn enter(&mut self, pending: Pending<G>, took: Duration) -> Result<(), StoreError> {
        self.store.append(&self.log.id(), std::slice::from_ref(&pending.record))?;
        self.apply(pending, took);
        self.snapshots.save_if_due(&*self.store, &self.log);
        Ok(())
    }

    /// Applies the entry that accepts or declines `commit`. It must be durable already.
    fn acknowledge(&mut self, commit: &Commit, pending: Pending<G>, took: Duration) -> Acknowledgement {
        let acknowledgement = self.apply_accepted(commit, pending, took);
        self.snapshots.save_if_due(&*self.store, &self.log);
        acknowledgement
    }

    fn apply(&mut self, pending: Pending<G>, took: Duration) -> Entry {
        let started = Instant::now();
        let (entry, record) = self.log.apply(pending);
        self.snapshots.note_entry(record.entry.len(), took + started.elapsed());
        entry
    }

    /// Applies the entry that accepts or declines `commit`, and gives the answer that is due once it is durable.
    fn apply_accepted(&mut self, commit: &Commit, pending: Pending<G>, took: Duration) -> Acknowledgement {
        // The edge of the tree before a leaf is added is that leaf's inclusion proof.
        let proof = self.log.tree().edge().collect();
        let entry = self.apply(pending, took);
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
