//! Judging commits. Signatures are verified first, on any thread, and only the verdict needs the log's lock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ledger::{Acknowledgement, Commit, Envelope, Game, LogId, Rejection, Sequencer, Verified};
use serde_json::Value;

use super::error::Error;
use super::open_log::{LockedLog, OpenLog};
use super::referee::Referee;

/// For so long a batch waits for the locks of its logs. That is enough for another batch's sync, while a log that is
/// busy for longer does not hold up the rest.
const BATCH_PATIENCE: Duration = Duration::from_millis(2);

/// A submission whose signatures have been checked.
pub struct Received<G> {
    log: LogId,
    commit: Commit,
    started: Instant,
    /// This is an error if the log cannot be opened. The signatures are then not looked at.
    opened: Result<Opened<G>, Error>,
}

struct Opened<G> {
    open_log: Arc<OpenLog<G>>,
    verified: Result<Verified, Rejection>,
}

/// The commits of a batch that are for one log, and their places in the batch.
struct Run<'a, G> {
    open_log: &'a OpenLog<G>,
    places: Vec<usize>,
    commits: Vec<&'a Verified>,
}

impl<G> Received<G> {
    fn open_log(&self) -> Result<&OpenLog<G>, Error> {
        self.opened.as_ref().map(|opened| &*opened.open_log).map_err(Error::clone)
    }

    fn verified(&self) -> Result<&Verified, Error> {
        let opened = self.opened.as_ref().map_err(Error::clone)?;
        Ok(opened.verified.as_ref().map_err(Rejection::clone)?)
    }
}

impl<G: Game> Referee<G> {
    /// Judges a commit. Whatever the log is to keep of it is durable when this returns.
    pub fn submit(&self, log: LogId, envelope: Envelope) -> Result<Acknowledgement, Error> {
        self.finish(self.receive(log, envelope))
    }

    /// The verdict that a commit would get, as its ruling if it would be accepted. Nothing of it is kept.
    pub fn check(&self, log: LogId, envelope: Envelope) -> Result<Option<Value>, Error> {
        let received = self.receive(log, envelope);
        self.release_for(&received)?;
        self.judge(&received, received.open_log()?.lock(), |sequencer, verified, now| {
            sequencer.catch_up()?;
            sequencer.tick(now)?;
            Ok(sequencer.check(verified, now)??)
        })
    }

    /// Does the part of a submission that needs no lock.
    pub(crate) fn receive(&self, log: LogId, envelope: Envelope) -> Received<G> {
        let started = Instant::now();
        let commit = envelope.commit.clone();
        let opened = self.open(log).map(|open_log| Opened { open_log, verified: self.verifier.verify(envelope) });
        if let Ok(Opened { verified: Ok(verified), .. }) = &opened {
            self.metrics.signatures.inc_by(verified.signers().len() as u64);
        }
        Received { log, commit, started, opened }
    }

    /// Does the rest of a submission.
    pub(crate) fn finish(&self, received: Received<G>) -> Result<Acknowledgement, Error> {
        let outcome = self.enter(&received);
        let verdict = match &outcome {
            Ok(acknowledgement) if acknowledgement.fresh => "accepted",
            Ok(_) => "repeated",
            Err(error) => error.code(),
        };
        self.count(&received, verdict);
        outcome
    }

    /// A commit that finds its log locked waits with the others that do. Those of them that pass share one sync.
    fn enter(&self, received: &Received<G>) -> Result<Acknowledgement, Error> {
        let open_log = received.open_log()?;
        self.release_for(received)?;
        let locked = open_log.try_lock();
        if locked.is_none()
            && let Ok(verified) = received.verified()
            && self.store.is_held(Some(&received.log)) == Ok(false)
        {
            let accept = |commits: Vec<Verified>| {
                self.accept_runs(vec![(open_log.lock(), commits.iter().collect())]).pop().unwrap_or_default()
            };
            if let Some(acknowledgement) = open_log.waiting_commits.run(verified.clone(), accept).flatten() {
                return Ok(acknowledgement);
            }
        }
        let locked = locked.unwrap_or_else(|| open_log.lock());
        self.judge(received, locked, |sequencer, verified, now| Ok(sequencer.submit(verified, now)??))
    }

    /// Accepts, with one sync for all, each commit of `batch` that passes as it was sent and whose log is not busy.
    /// Every other one gets `None`, and is left for [`Self::finish`].
    pub(crate) fn accept_all(&self, batch: &[Received<G>]) -> Vec<Option<Acknowledgement>> {
        // Every batch takes its locks in the order of the logs' ids, so no two wait for each other.
        let mut runs: BTreeMap<LogId, Run<'_, G>> = BTreeMap::new();
        for (place, received) in batch.iter().enumerate() {
            if let Ok(Opened { open_log, verified: Ok(verified) }) = &received.opened {
                let run = runs.entry(received.log).or_insert(Run { open_log, places: Vec::new(), commits: Vec::new() });
                run.places.push(place);
                run.commits.push(verified);
            }
        }
        let deadline = Instant::now() + BATCH_PATIENCE;
        let mut places_of_runs = Vec::new();
        let mut locked_runs = Vec::new();
        for (log, Run { open_log, places, commits }) in runs {
            if self.store.is_held(Some(&log)) == Ok(false)
                && let Some(locked) = open_log.try_lock_until(deadline)
            {
                places_of_runs.push(places);
                locked_runs.push((locked, commits));
            }
        }

        let mut acknowledgements = vec![None; batch.len()];
        for (places, entered) in places_of_runs.into_iter().zip(self.accept_runs(locked_runs)) {
            for (place, acknowledgement) in places.into_iter().zip(entered).filter(|(_, entered)| entered.is_some()) {
                self.count(&batch[place], "accepted");
                acknowledgements[place] = acknowledgement;
            }
        }
        acknowledgements
    }

    /// Does [`Sequencer::accept_runs`], and gives up the locks.
    fn accept_runs(&self, mut runs: Vec<(LockedLog<'_, G>, Vec<&Verified>)>) -> Vec<Vec<Option<Acknowledgement>>> {
        let Ok(now) = self.clock.now() else {
            return runs.iter().map(|(_, commits)| vec![None; commits.len()]).collect();
        };
        let sequencers = runs.iter_mut().map(|(locked, commits)| (&mut *locked.sequencer, std::mem::take(commits)));
        let entered = Sequencer::accept_runs(sequencers.collect(), now);
        for ((locked, _), acknowledgements) in runs.iter().zip(&entered) {
            if acknowledgements.iter().any(Option::is_some) {
                self.note_growth(locked.sequencer.log());
            }
        }
        entered
    }

    /// Asks the witnesses about a held log, before its lock is taken. A commit that is badly signed is not worth that.
    fn release_for(&self, received: &Received<G>) -> Result<(), Error> {
        if received.verified().is_ok() { self.try_to_release(received.log) } else { Ok(()) }
    }

    fn count(&self, received: &Received<G>, verdict: &'static str) {
        self.metrics.commits.get_or_create(&[("verdict", verdict)]).inc();
        self.metrics.commit_seconds.observe(received.started.elapsed().as_secs_f64());
        tracing::debug!(log = %received.log, commit = %received.commit.id(), verdict, "commit judged");
    }

    /// Calls `decide` under the log's lock, with the time. The format fixes the order of the checks, so a wrong log or
    /// contract is reported before a bad signature, although the signatures were verified first.
    fn judge<T>(
        &self,
        received: &Received<G>,
        locked: LockedLog<'_, G>,
        decide: impl FnOnce(&mut Sequencer<G>, &Verified, u64) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with_lock(locked, |sequencer| {
            sequencer.log().addressee(&received.commit)?;
            let verified = received.verified()?;
            self.check_hold(received.log)?;
            decide(sequencer, verified, self.clock.now()?)
        })
    }
}
