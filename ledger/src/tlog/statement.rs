//! The two ways in which a referee signs for a log's size and root: in a checkpoint, and through its register.

use super::{Checkpoint, CheckpointError, ProvedEntry, Receipt, RegisterEntry, Registration, WitnessKey};
use crate::format::{LogId, PublicKey};

/// A log's size and root, with the verified text in which the referee has signed for them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statement {
    /// The log, its size and its root.
    pub checkpoint: Checkpoint,
    /// The signed checkpoint, or the receipt of a registration.
    pub text: String,
    /// The signed note in that text. For a registration it is a checkpoint of the register.
    note: String,
}

impl Statement {
    /// Reads a signed checkpoint, or the receipt of a registration, and checks that `key` has signed for it.
    pub fn open(text: &str, key: &PublicKey) -> Result<Self, CheckpointError> {
        if Receipt::parse(text).is_err() {
            return Ok(Self { checkpoint: Checkpoint::open(text, key)?, text: text.to_owned(), note: text.to_owned() });
        }
        let proved = ProvedEntry::parse(text)?;
        let register = proved.verify(key)?;
        let entry = RegisterEntry::parse(&proved.entry).filter(|_| register.log == LogId::REGISTER);
        let Some(RegisterEntry::Log(Registration { log, size, root })) = entry else {
            return Err(CheckpointError::Malformed("expected a checkpoint, or the receipt of a log's registration"));
        };
        let checkpoint = Checkpoint { origin: register.origin, log, size, root };
        Ok(Self { checkpoint, text: text.to_owned(), note: proved.receipt.note })
    }

    /// The Unix time at which `witness` cosigned it, if it did.
    pub fn cosigned_at(&self, witness: &WitnessKey) -> Option<u64> {
        witness.find(&self.note, &self.note).map(|(_, seconds)| seconds)
    }
}
