//! A referee: any number of logs over one store. Every call blocks, and runs to its end whoever is waiting for it.

use std::sync::Arc;
use std::time::{Instant, SystemTime};

use ledger::store::{News, Store, StoreError};
use ledger::tree::{Frontier, StoredTree};
use ledger::{Acknowledgement, Charter, Commit, Envelope, LogId, Notary, Rejection, Sequencer, Verified, Verifier};
use serde_json::Value;
use tokio::sync::watch;

use crate::Log;
use crate::chess::Game;
use crate::metrics::Metrics;
use crate::open_logs::{OpenLogs, Slot};
use crate::witnesses::{RemoteWitness, Witnesses};

/// Gives the time in Unix milliseconds.
pub type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// The time by this machine's clock, in Unix milliseconds.
pub fn system_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}

/// Why a referee did not do what was asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request is refused.
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// The referee has no such log.
    #[error("this referee has no log {0}; check the id, and that this is the referee that created it")]
    NoLog(LogId),
    /// The store is a copy, and nothing has shown yet that it has all of this log.
    #[error(
        "log {0} is read-only, because this referee runs on a copy that may lack entries; its operator can check the \
         log with `referee restore` or a witness"
    )]
    ReadOnly(LogId),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A submission whose signatures have been checked.
pub(crate) struct Received {
    log: LogId,
    commit: Commit,
    started: Instant,
    checked: Result<(Arc<Slot>, Result<Verified, Rejection>), Error>,
}

/// Judges and keeps logs.
pub struct Referee {
    notary: Notary,
    store: Arc<dyn Store>,
    clock: Clock,
    verifier: Verifier,
    open: Arc<OpenLogs>,
    /// How many logs may stay in memory while nobody uses or watches them.
    capacity: usize,
    witnesses: Witnesses,
    pub(crate) metrics: Metrics,
}

impl Referee {
    /// How many idle logs stay in memory, unless [`Self::with_open_logs`] says otherwise.
    pub const OPEN_LOGS: usize = 2000;

    /// A referee on this machine's clock.
    pub fn new(notary: Notary, store: Arc<dyn Store>) -> Self {
        let (verifier, metrics, open): (_, _, Arc<OpenLogs>) = Default::default();
        store.seal_with(notary.seal_key());
        let listening = Arc::downgrade(&open);
        store.listen(Box::new(move |news| listening.upgrade().into_iter().for_each(|open| open.hear(news))));
        Self {
            notary,
            store,
            clock: Arc::new(system_time),
            verifier,
            open,
            capacity: Self::OPEN_LOGS,
            witnesses: Witnesses::new(Vec::new()),
            metrics,
        }
    }

    /// The same referee on another clock.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The same referee, keeping at most `capacity` idle logs in memory.
    pub fn with_open_logs(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// The same referee, with its checkpoints cosigned by `witnesses`.
    pub fn with_witnesses(self, witnesses: Vec<RemoteWitness>) -> Self {
        Self { witnesses: Witnesses::new(witnesses), ..self }
    }

    /// Its origin and key.
    pub fn notary(&self) -> &Notary {
        &self.notary
    }

    /// Its store.
    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// Creates the log of `charter`, and says whether it is new.
    pub fn create(&self, charter: Charter) -> Result<(LogId, bool), Error> {
        let id = charter.log_id(self.notary.origin());
        let (log, first) = Log::begin(id, charter, (self.clock)())?;
        if self.store.is_held(Some(&id))? {
            if self.store.size(&id)? > 0 {
                return Ok((id, false));
            }
            // The original may have created it, with another time in its first entry.
            self.check_hold(id, &Frontier::default())?;
        }
        match Sequencer::create(self.store.clone(), log, &first) {
            Ok(sequencer) => drop(self.open.insert(sequencer.with_clock(self.clock.clone()))),
            // The entry that was in the way may not be durable yet. Only those that the store counts are.
            Err(StoreError::Conflict) if self.store.size(&id)? > 0 => return Ok((id, false)),
            Err(other) => return Err(other.into()),
        }
        self.witnesses.note_growth(id);
        self.metrics.logs_created.inc();
        tracing::info!(log = %id, "log created");
        Ok((id, true))
    }

    /// Judges a commit. Whatever the log is to keep of it is durable when this returns.
    pub fn submit(&self, log: LogId, envelope: Envelope) -> Result<Acknowledgement, Error> {
        self.finish(self.receive(log, envelope))
    }

    /// The part of a submission that needs no lock: its signatures, unless there is no such log.
    pub(crate) fn receive(&self, log: LogId, envelope: Envelope) -> Received {
        let (started, commit) = (Instant::now(), envelope.commit.clone());
        let checked = self.slot(log).map(|slot| (slot, self.verifier.verify(envelope)));
        if let Ok((_, Ok(sent))) = &checked {
            self.metrics.signatures.inc_by(sent.signers().len() as u64);
        }
        Received { log, commit, started, checked }
    }

    /// The rest of a submission.
    pub(crate) fn finish(&self, received: Received) -> Result<Acknowledgement, Error> {
        let outcome = self.judge(&received, |sequencer, sent, now| Ok(sequencer.submit(sent, now)??));
        let verdict = match &outcome {
            Ok(acknowledgement) if acknowledgement.fresh => "accepted",
            Ok(_) => "repeated",
            Err(Error::Rejected(rejection)) => rejection.code(),
            Err(Error::NoLog(_)) => "not_found",
            Err(Error::Store(_) | Error::ReadOnly(_)) => "busy",
        };
        self.count(&received, verdict);
        outcome
    }

    /// Finishes, with one sync, those that pass as they are and whose logs are free. The others are `None`.
    pub(crate) fn accept_all(&self, all: &[Received]) -> Vec<Option<Acknowledgement>> {
        let mut turns: Vec<_> = (all.iter().enumerate())
            .filter(|(_, received)| self.store.is_held(Some(&received.log)) == Ok(false))
            .filter_map(|(place, received)| match &received.checked {
                Ok((slot, Ok(sent))) => Some((place, slot.try_lock()?, sent)),
                _ => None,
            })
            .collect();
        let commits = turns.iter_mut().map(|(_, turn, sent)| (&mut *turn.sequencer, *sent)).collect();
        let (entered, mut answers) = (Sequencer::accept_all(commits, (self.clock)()), vec![None; all.len()]);
        for ((place, ..), answer) in turns.into_iter().zip(entered).filter(|(_, answer)| answer.is_some()) {
            self.witnesses.note_growth(all[place].log);
            self.count(&all[place], "accepted");
            answers[place] = answer;
        }
        answers
    }

    fn count(&self, Received { log, commit, started, .. }: &Received, verdict: &'static str) {
        self.metrics.commits.get_or_create(&[("verdict", verdict)]).inc();
        self.metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
        tracing::debug!(%log, commit = %commit.id(), verdict, "commit judged");
    }

    /// The verdict that a commit would get, as its ruling if it would be accepted. Nothing of it is kept.
    pub fn check(&self, log: LogId, envelope: Envelope) -> Result<Option<Value>, Error> {
        self.judge(&self.receive(log, envelope), |sequencer, sent, now| {
            sequencer.catch_up()?;
            sequencer.tick(now)?;
            Ok(sequencer.check(sent, now)??)
        })
    }

    /// A bad signature is reported in its place in the order of checks.
    fn judge<T>(
        &self,
        received: &Received,
        decide: impl FnOnce(&mut Sequencer<Game>, &Verified, u64) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (slot, verified) = received.checked.as_ref().map_err(Error::clone)?;
        self.with_log(slot, |sequencer| {
            sequencer.log().addressee(&received.commit)?;
            let sent = verified.as_ref().map_err(Rejection::clone)?;
            self.check_hold(received.log, sequencer.log().tree())?;
            decide(sequencer, sent, (self.clock)())
        })
    }

    /// Fails if `log` is held, unless every witness's last checkpoint is of `tree`, which releases it.
    fn check_hold(&self, log: LogId, tree: &Frontier) -> Result<(), Error> {
        if !self.store.is_held(Some(&log))? {
            return Ok(());
        }
        if !self.witnesses.vouch(log, tree.size(), &self.notary.sign(log, tree.size(), tree.root())) {
            return Err(Error::ReadOnly(log));
        }
        tracing::info!(%log, size = tree.size(), "the witnesses know of no later entry, so the log takes commits");
        Ok(self.store.release(Some(&log))?)
    }

    /// Looks at a log as it stands, after entering any forfeit that is due.
    pub fn read<T>(&self, log: LogId, look: impl FnOnce(&Sequencer<Game>) -> T) -> Result<T, Error> {
        let slot = self.slot(log)?;
        self.with_log(&slot, |sequencer| {
            slot.catch_up(sequencer)?;
            // A store that takes no writes can still be read; the forfeit waits for it.
            let now = (self.clock)();
            if sequencer.log().forfeit(now).is_some()
                && !self.store.is_held(Some(&log))?
                && let Err(error) = sequencer.tick(now)
            {
                tracing::debug!(%log, %error, "forfeit not entered");
            }
            Ok(look(sequencer))
        })
    }

    /// A log's size, and the signed checkpoint for that size, with the cosignatures that can be had now.
    pub fn checkpoint(&self, log: LogId) -> Result<(u64, String), Error> {
        let _turn = self.witnesses.turn(log);
        let tree = self.read(log, |sequencer| sequencer.log().tree().clone())?;
        let (size, note) = (tree.size(), self.notary.sign(log, tree.size(), tree.root()));
        match self.check_hold(log, &tree) {
            // A witness that had been shown this checkpoint would then vouch for it.
            Err(Error::ReadOnly(_)) => Ok((size, note)),
            free => free.map(|()| (size, self.witnesses.cosign(log, &StoredTree::new(self.store(), log), size, &note))),
        }
    }

    /// Has the witnesses cosign every log that has grown since this was last called. Commits never wait for them.
    pub fn tell_witnesses(&self) {
        for log in self.witnesses.take_grown() {
            if self.checkpoint(log).is_err() {
                self.witnesses.note_growth(log);
            }
        }
    }

    /// A log's size, now and whenever it grows. The log stays in memory while it is watched.
    pub fn watch(&self, log: LogId) -> Result<watch::Receiver<u64>, Error> {
        let slot = self.slot(log)?;
        self.read(log, |_| slot.watch())
    }

    /// Enters the forfeits that are due in open logs, and lets idle logs leave memory. Call it a few times a second.
    ///
    /// A log that is not in memory has nobody waiting on it. Its forfeit is entered when it is next asked for.
    pub fn sweep(&self) {
        for log in self.open.due((self.clock)()) {
            if let Err(error) = self.read(log, |_| ()) {
                tracing::debug!(%log, %error, "overdue log not read");
                if self.store.health().is_err() {
                    self.open.hear(News::Missed);
                    break;
                }
            }
        }
        self.open.evict(self.capacity);
    }

    /// Its counters, in the OpenMetrics text format.
    pub fn metrics(&self) -> String {
        self.metrics.open_logs.set(self.open.len() as i64);
        self.metrics.writable.set(self.store.health().is_ok().into());
        self.metrics.read_only.set(self.store.is_held(None).unwrap_or(false).into());
        self.metrics.encode()
    }

    fn with_log<T>(&self, slot: &Slot, work: impl FnOnce(&mut Sequencer<Game>) -> T) -> T {
        let sequencer = &mut *slot.lock().sequencer;
        let size = sequencer.log().size();
        let result = work(sequencer);
        if sequencer.log().size() > size {
            self.witnesses.note_growth(sequencer.log().id());
        }
        result
    }

    fn slot(&self, log: LogId) -> Result<Arc<Slot>, Error> {
        if let Some(slot) = self.open.get(&log) {
            return Ok(slot);
        }
        let sequencer = Sequencer::<Game>::open(self.store.clone(), log)?.ok_or(Error::NoLog(log))?;
        // A charter has no signature. What vouches for it is the log's id, which is its hash.
        if sequencer.log().charter().log_id(self.notary.origin()) != log {
            return Err(Error::Store(StoreError::Damaged(format!(
                "entry 0 of log {log} is damaged in the store: it is the charter of another log; restore the store \
                 from a backup"
            ))));
        }
        Ok(self.open.insert(sequencer.with_clock(self.clock.clone())))
    }
}
