//! C2SP checkpoints: a referee's signed statement of a log's size and root.

use contract_lang::limits::MAX_INTEGER;

use super::Hash;
use super::note::{KeyType, Note, NoteKey};
use crate::format::{LogId, Origin, PublicKey, Signature};

/// Why a text is not a checkpoint of the expected referee.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckpointError {
    /// It breaks the format.
    #[error("it is malformed: {0}")]
    Malformed(&'static str),
    /// It has no signature by the key.
    #[error("it is not signed by the key {0}; check that this is the referee's public key")]
    WrongKey(PublicKey),
    /// The key's signature does not cover this text.
    #[error("its signature is not valid, so it was changed after it was signed")]
    BadSignature,
    /// A proof does not lead to its root.
    #[error("its proof does not lead to the checkpoint's root")]
    BadProof,
}

/// A log's size and root.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// The referee.
    pub origin: Origin,
    /// The log.
    pub log: LogId,
    /// The number of entries.
    pub size: u64,
    /// The root of the tree over them.
    pub root: Hash,
}

impl Checkpoint {
    /// Reads a signed note and checks that `key` signed it. Signatures by other keys are passed over.
    pub fn open(note: &str, key: &PublicKey) -> Result<Self, CheckpointError> {
        let (checkpoint, note) = Self::read(note)?;
        let name = checkpoint.origin.of_log(&checkpoint.log);
        let signer = NoteKey { name: &name, key_type: KeyType::Ed25519, key: *key };
        let signature = note.signature_by(&signer).ok_or(CheckpointError::WrongKey(*key))?;
        let signature = signature.try_into().map_err(|_| CheckpointError::BadSignature)?;
        if !key.verifies(note.text().as_bytes(), &Signature(signature)) {
            return Err(CheckpointError::BadSignature);
        }
        Ok(checkpoint)
    }

    /// Reads a signed note and checks no signature.
    pub fn unverified(note: &str) -> Result<Self, CheckpointError> {
        Self::read(note).map(|(checkpoint, _)| checkpoint)
    }

    fn read(note: &str) -> Result<(Self, Note<'_>), CheckpointError> {
        let malformed = CheckpointError::Malformed;
        let note = Note::parse(note).ok_or(malformed("expected text, an empty line, and signature lines"))?;
        let body = match tlog_tiles::Checkpoint::from_bytes(note.text().as_bytes()) {
            Ok(body) if body.size() <= MAX_INTEGER.unsigned_abs() => body,
            _ => return Err(malformed("expected an origin, a size and a root hash, each on a line")),
        };
        let (origin, log) = Origin::parse_line(body.origin())
            .ok_or(malformed("its first line should be a referee's origin, `/`, and a log id or `register`"))?;
        Ok((Self { origin, log, size: body.size(), root: *body.hash() }, note))
    }

    /// Whether `proof` shows that the first `size` entries under this checkpoint have `root`.
    pub fn extends(&self, size: u64, root: Hash, proof: &[Hash]) -> bool {
        match size {
            0 => proof.is_empty() && root == tlog_tiles::EMPTY_HASH,
            _ => tlog_tiles::check_tree(&proof.to_vec(), self.size, self.root, size, root).is_ok(),
        }
    }

    /// The text that is signed.
    pub fn text(&self) -> String {
        format!("{}\n{}\n{}\n", self.origin.of_log(&self.log), self.size, self.root)
    }
}
