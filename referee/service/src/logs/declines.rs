//! Judging declines. As with commits, the signature is verified first, and only the verdict needs the log's lock.

use ledger::{Acknowledgement, Envelope, Game, LogId};

use super::error::Error;
use super::referee::Referee;

impl<G: Game> Referee<G> {
    /// Judges one key's decline of a commit. If it is logged, it is durable when this returns.
    pub fn decline(&self, log: LogId, envelope: Envelope) -> Result<Acknowledgement, Error> {
        let commit = envelope.commit.id();
        let outcome = self.judge_decline(log, envelope);
        let verdict = match &outcome {
            Ok(acknowledgement) if acknowledgement.fresh => "logged",
            Ok(_) => "repeated",
            Err(error) => error.code(),
        };
        self.metrics.declines.get_or_create(&[("verdict", verdict)]).inc();
        tracing::debug!(%log, %commit, verdict, "decline judged");
        outcome
    }

    /// The format fixes the order of the checks: the envelope's shape, its log and contract, and then its signature.
    fn judge_decline(&self, log: LogId, envelope: Envelope) -> Result<Acknowledgement, Error> {
        let commit = envelope.commit.clone();
        envelope.decliner()?;
        let open_log = self.open(log)?;
        let verified = self.verifier.verify_decline(envelope);
        if verified.is_ok() {
            self.try_to_release(log)?;
        }
        self.with_lock(open_log.lock(), |sequencer| {
            sequencer.log().addressee_of_decline(&commit)?;
            let verified = verified?;
            self.check_hold(log)?;
            Ok(sequencer.decline(&verified, self.clock.now()?)??)
        })
    }
}
