//! Judging commits. Signatures are verified first, on any thread, and only the verdict needs the log's lock.

use std::sync::Arc;
use std::time::Instant;

use ledger::{Acknowledgement, Commit, Envelope, Game, LogId, Rejection, Sequencer, Verified};
use serde_json::Value;

use super::error::Error;
use super::open::OpenLog;
use super::referee::Referee;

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

impl<G: Game> Referee<G> {
    /// Judges a commit. Whatever the log is to keep of it is durable when this returns.
    pub fn submit(&self, log: LogId, envelope: Envelope) -> Result<Acknowledgement, Error> {
        self.finish(self.receive(log, envelope))
    }

    /// The verdict that a commit would get, as its ruling if it would be accepted. Nothing of it is kept.
    pub fn check(&self, log: LogId, envelope: Envelope) -> Result<Option<Value>, Error> {
        self.judge(&self.receive(log, envelope), |sequencer, verified, now| {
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
        let outcome = self.judge(&received, |sequencer, verified, now| Ok(sequencer.submit(verified, now)??));
        let verdict = match &outcome {
            Ok(acknowledgement) if acknowledgement.fresh => "accepted",
            Ok(_) => "repeated",
            Err(error) => error.code(),
        };
        self.count(&received, verdict);
        outcome
    }

    /// Accepts, with one sync for all, each commit of `batch` that passes as it was sent and whose log is not locked.
    /// Every other one gets `None`, and is left for [`Self::finish`].
    pub(crate) fn accept_all(&self, batch: &[Received<G>]) -> Vec<Option<Acknowledgement>> {
        let mut places = Vec::new();
        let mut locked_logs = Vec::new();
        for (place, received) in batch.iter().enumerate() {
            if let Ok(Opened { open_log, verified: Ok(verified) }) = &received.opened
                && self.store.is_held(Some(&received.log)) == Ok(false)
                && let Some(locked) = open_log.try_lock()
            {
                places.push(place);
                locked_logs.push((locked, verified));
            }
        }
        let commits = locked_logs.iter_mut().map(|(locked, verified)| (&mut *locked.sequencer, *verified)).collect();
        let Ok(now) = self.clock.now() else { return vec![None; batch.len()] };
        let entered = Sequencer::accept_all(commits, now);
        drop(locked_logs);

        let mut acknowledgements = vec![None; batch.len()];
        for (place, acknowledgement) in places.into_iter().zip(entered) {
            if acknowledgement.is_some() {
                self.witnesses.note_growth(batch[place].log);
                self.count(&batch[place], "accepted");
                acknowledgements[place] = acknowledgement;
            }
        }
        acknowledgements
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
        decide: impl FnOnce(&mut Sequencer<G>, &Verified, u64) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Opened { open_log, verified } = received.opened.as_ref().map_err(Error::clone)?;
        self.with_lock(open_log, |sequencer| {
            sequencer.log().addressee(&received.commit)?;
            let verified = verified.as_ref().map_err(Rejection::clone)?;
            self.check_hold(received.log, sequencer.log().tree())?;
            decide(sequencer, verified, self.clock.now()?)
        })
    }
}
