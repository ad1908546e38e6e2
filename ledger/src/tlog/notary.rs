//! Signing checkpoints.

use std::path::Path;

use super::note::{KeyType, NoteKey};
use super::{Checkpoint, Hash};
use crate::crypto::{KeyFileError, SecretKey};
use crate::format::{LogId, Origin, PublicKey};

/// A referee's identity: the origin and the key with which it signs checkpoints.
#[derive(Clone, Debug)]
pub struct Notary {
    origin: Origin,
    key: SecretKey,
}

impl Notary {
    /// With no `origin`, one is made from the key.
    pub fn new(key: SecretKey, origin: Option<Origin>) -> Self {
        Self { origin: origin.unwrap_or_else(|| Origin::of_key(&key.public())), key }
    }

    /// Its origin.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Its public key.
    pub fn public_key(&self) -> PublicKey {
        self.key.public()
    }

    pub(crate) fn secret_key(&self) -> &SecretKey {
        &self.key
    }

    /// Writes its private key to a new file.
    pub fn save_key(&self, path: &Path) -> Result<(), KeyFileError> {
        self.key.save(path)
    }

    /// The C2SP verifier key of one log.
    pub fn verifier_key(&self, log: &LogId) -> String {
        self.note_key(&self.origin.of_log(log)).verifier_key()
    }

    /// Signs a checkpoint. The entries must be durable: a log may never sign two roots for one size.
    pub fn sign(&self, log: LogId, size: u64, root: Hash) -> String {
        let text = Checkpoint { origin: self.origin.clone(), log, size, root }.text();
        let signature = self.key.sign(text.as_bytes());
        let line = self.note_key(&self.origin.of_log(&log)).signature_line(&signature.0);
        format!("{text}\n{line}")
    }

    fn note_key<'a>(&self, name: &'a str) -> NoteKey<'a> {
        NoteKey { name, key_type: KeyType::Ed25519, key: self.public_key() }
    }
}
