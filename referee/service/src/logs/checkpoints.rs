//! Signing checkpoints, having them cosigned, and releasing a restored log on the witnesses' word.

use ledger::tree::{Frontier, StoredTree};
use ledger::{Game, LogId};

use super::error::Error;
use super::referee::Referee;

impl<G: Game> Referee<G> {
    /// A log's size, and the signed checkpoint for that size, with the cosignatures that can be had now.
    pub fn checkpoint(&self, log: LogId) -> Result<(u64, String), Error> {
        let _in_order = self.witnesses.lock(log);
        let tree = self.read(log, |sequencer| sequencer.log().tree().clone())?;
        let size = tree.size();
        let note = self.notary.sign(log, size, tree.root());
        match self.check_hold(log, &tree) {
            Ok(()) => Ok((size, self.witnesses.cosign(log, &StoredTree::new(self.store(), log), size, &note))),
            // The witnesses are not shown this checkpoint. If they were, they would then vouch for the copy.
            Err(Error::ReadOnly(_)) => Ok((size, note)),
            Err(other) => Err(other),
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

    /// Fails if `log` is held, as the logs of a restored copy are. If `tree` is the last that every witness has
    /// cosigned, the copy lacks nothing, and the log is released.
    pub(super) fn check_hold(&self, log: LogId, tree: &Frontier) -> Result<(), Error> {
        if !self.store.is_held(Some(&log))? {
            return Ok(());
        }
        let note = self.notary.sign(log, tree.size(), tree.root());
        if !self.witnesses.vouch(log, tree.size(), &note) {
            return Err(Error::ReadOnly(log));
        }
        tracing::info!(%log, size = tree.size(), "the witnesses know of no later entry, so the log takes commits");
        Ok(self.store.release(Some(&log))?)
    }
}
