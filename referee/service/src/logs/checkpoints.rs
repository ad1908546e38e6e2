//! Signing checkpoints and receipts, and having checkpoints cosigned.

use ledger::export::Trailer;
use ledger::store::StoreError;
use ledger::tree::{Frontier, StoredTree, leaf_hash};
use ledger::{Checkpoint, Game, LogId, ProvedEntry, Receipt, Registration};

use super::error::Error;
use super::referee::Referee;
use super::witnesses::Witnesses;

/// So many checkpoints of the register are offered while other processes get to a witness first with later ones.
const REGISTER_TRIES: usize = 3;

/// A checkpoint that has been signed.
pub(super) struct Signed {
    checkpoint: Checkpoint,
    /// The signed note, with any cosignatures.
    note: String,
    pub cosignatures: usize,
}

impl<G: Game> Referee<G> {
    /// A log's size, and the signed checkpoint for that size, with the cosignatures that can be had now.
    pub fn checkpoint(&self, log: LogId) -> Result<(u64, String), Error> {
        let signed = self.sign_latest(log, self.all_witnesses())?;
        Ok((signed.checkpoint.size, signed.note))
    }

    /// The receipt of the entry `index`, under the log's latest checkpoint. It is `None` if the log has no such entry.
    pub fn receipt(&self, log: LogId, index: u64) -> Result<Option<ProvedEntry>, Error> {
        let signed = self.sign_latest(log, self.all_witnesses())?;
        (index < signed.checkpoint.size).then(|| self.prove(&signed, index)).transpose()
    }

    /// A log's size, and its checkpoint with the proof that the register has it. This does not wait for the register's
    /// next turn, but registers the log now.
    pub fn registered_checkpoint(&self, log: LogId) -> Result<(u64, Trailer), Error> {
        let witnesses = self.all_witnesses();
        let _in_order = witnesses.lock(log);
        let tree = self.tree_of(log)?;
        self.release_on_witnesses_word(log, &tree)?;
        // Another thread may have registered a later size meanwhile, and then that is the one that is signed.
        let (index, registration) = self.register_now(Registration::of(log, &tree))?;
        let proof = self.prove(&self.sign_register(witnesses)?, index)?;
        let signed = self.sign(registration, witnesses)?;
        Ok((registration.size, Trailer::new(signed.note, Some(proof.to_string()))))
    }

    /// A log's size, and the last line of its export. That has a registration if a witness may have cosigned one.
    pub(crate) fn trailer(&self, log: LogId) -> Result<(u64, Trailer), Error> {
        if !self.witnesses.is_empty() && log != LogId::REGISTER {
            match self.registered_checkpoint(log) {
                Ok(registered) => return Ok(registered),
                // A log can still be exported from a copy that is held, or from a store that takes no writes.
                Err(error) => tracing::debug!(%log, %error, "exported without its registration"),
            }
        }
        let (size, note) = self.checkpoint(log)?;
        Ok((size, Trailer::new(note, None)))
    }

    /// Has the witnesses cosign the register, and every log that has grown since this was last called. Commits never
    /// wait for them.
    pub fn tell_witnesses(&self)
    where
        G: Send + Sync,
    {
        self.all_witnesses().ask_each(|witness| self.tell(Witnesses(std::slice::from_ref(witness))));
    }

    pub(crate) fn witness_count(&self) -> usize {
        self.witnesses.len()
    }

    /// Does [`Self::tell_witnesses`] for the one at `place` alone.
    pub(crate) fn tell_witness(&self, place: usize) {
        self.tell(Witnesses(&self.witnesses[place..=place]));
    }

    fn tell(&self, witnesses: Witnesses<'_>) {
        if self.has_register() && self.store.is_held(Some(&LogId::REGISTER)) == Ok(false) {
            // If the register cannot be read, the chore that writes it says so.
            let _ = self.sign_register(witnesses);
        }
        for witness in witnesses.0 {
            for log in witness.take_untold() {
                if self.sign_latest(log, witnesses).is_err() {
                    witness.note_growth(log);
                }
            }
        }
    }

    pub(super) fn all_witnesses(&self) -> Witnesses<'_> {
        Witnesses(&self.witnesses)
    }

    /// The tree of `log`, which may be the register, as this process has checked it.
    pub(crate) fn tree_of(&self, log: LogId) -> Result<Frontier, Error> {
        if log == LogId::REGISTER {
            return self.with_register(|register| Ok(register.tree().clone()));
        }
        self.read(log, |sequencer| sequencer.log().tree().clone())
    }

    fn sign_latest(&self, log: LogId, witnesses: Witnesses<'_>) -> Result<Signed, Error> {
        let _in_order = witnesses.lock(log);
        let tree = self.tree_of(log)?;
        self.release_on_witnesses_word(log, &tree)?;
        self.sign(Registration::of(log, &tree), witnesses)
    }

    pub(super) fn sign_register(&self, witnesses: Witnesses<'_>) -> Result<Signed, Error> {
        let mut signed = self.sign_latest(LogId::REGISTER, witnesses)?;
        for _ in 1..REGISTER_TRIES {
            let is_whole = signed.cosignatures == witnesses.0.len();
            if is_whole || self.store.size(&LogId::REGISTER)? == signed.checkpoint.size {
                break;
            }
            signed = self.sign_latest(LogId::REGISTER, witnesses)?;
        }
        Ok(signed)
    }

    fn sign(&self, Registration { log, size, root }: Registration, witnesses: Witnesses<'_>) -> Result<Signed, Error> {
        let note = self.notary.sign(log, size, root);
        // The witnesses are not shown the checkpoint of a held copy. If they were, they would then vouch for it.
        let is_held = self.store.is_held(Some(&log))?;
        let lines = if is_held { Vec::new() } else { witnesses.cosignatures(self.store(), log, size, &note) };
        let checkpoint = Checkpoint { origin: self.notary.origin().clone(), log, size, root };
        Ok(Signed { checkpoint, note: note + &lines.concat(), cosignatures: lines.len() })
    }

    fn prove(&self, signed: &Signed, index: u64) -> Result<ProvedEntry, Error> {
        let Checkpoint { log, size, .. } = signed.checkpoint;
        let entry = self.store.record(&log, index)?.entry;
        let proof = StoredTree::new(self.store(), log).inclusion(size, index)?;
        let receipt = Receipt { index, proof, note: signed.note.clone() };
        if receipt.proves(&signed.checkpoint, leaf_hash(&entry)).is_err() {
            return Err(StoreError::damaged(&log, index, "it and the stored hashes do not lead to the root").into());
        }
        Ok(ProvedEntry { entry, receipt })
    }
}
