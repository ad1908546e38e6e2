//! C2SP checkpoints: a referee's signed statement of a log's size and root.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use contract_lang::limits::MAX_INTEGER;
use serde::{Deserialize, Serialize};
use signed_note::{Note, NoteError, VerifierList};
use wording::{printable, quoted};

use crate::store::SealKey;
use crate::tree::Hash;
use crate::{LogId, PublicKey, SecretKey, Signature};

/// The signature type of a plain Ed25519 note.
const ED25519: u8 = 1;

/// A referee's name. Each of its logs is named `<origin>/<log id>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    /// The origin of a referee that was given none.
    pub fn of_key(key: &PublicKey) -> Self {
        Self(format!("countersign/{key:.16}"))
    }

    /// The origin line, and the key name, of one of this referee's logs.
    pub fn of_log(&self, log: &LogId) -> String {
        format!("{self}/{log}")
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match signed_note::is_key_name_valid(name) && printable(name) == name {
            true => Ok(Self(name.to_owned())),
            false => Err(format!(
                "{} cannot be an origin; use a name without spaces or `+`, like chess.example.org",
                quoted(name)
            )),
        }
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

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
        let verifier = NoteVerifier { name: checkpoint.origin.of_log(&checkpoint.log), key: *key };
        match note.verify(&VerifierList::new(vec![Box::new(verifier)])) {
            Ok(_) => Ok(checkpoint),
            Err(NoteError::UnverifiedNote) => Err(CheckpointError::WrongKey(*key)),
            Err(_) => Err(CheckpointError::BadSignature),
        }
    }

    /// Reads a signed note and checks no signature.
    pub fn unverified(note: &str) -> Result<Self, CheckpointError> {
        Self::read(note).map(|(checkpoint, _)| checkpoint)
    }

    fn read(note: &str) -> Result<(Self, Note), CheckpointError> {
        let malformed = CheckpointError::Malformed;
        let note = Note::from_bytes(note.as_bytes())
            .map_err(|_| malformed("expected text, an empty line, and signature lines"))?;
        let body = tlog_tiles::Checkpoint::from_bytes(note.text())
            .ok()
            .filter(|body| body.size() <= MAX_INTEGER.unsigned_abs());
        let body = body.ok_or(malformed("expected an origin, a size and a root hash, each on a line"))?;
        let named = body.origin().rsplit_once('/').and_then(|(origin, log)| origin.parse().ok().zip(log.parse().ok()));
        let (origin, log) = named.ok_or(malformed("its first line should be a referee's origin, `/` and a log id"))?;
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

fn typed_key(kind: u8, key: &PublicKey) -> Vec<u8> {
    [&[kind], &key.0[..]].concat()
}

/// The line of a signed note that carries `payload` from the key of this name and type.
pub(crate) fn signature_line(name: &str, kind: u8, key: &PublicKey, payload: &[u8]) -> String {
    let id = signed_note::key_id(name, &typed_key(kind, key));
    format!("— {name} {}\n", BASE64_STANDARD.encode([&id.to_be_bytes(), payload].concat()))
}

/// The C2SP verifier key of this name and type.
pub(crate) fn verifier_key(name: &str, kind: u8, key: &PublicKey) -> String {
    let typed = typed_key(kind, key);
    format!("{name}+{:08x}+{}", signed_note::key_id(name, &typed), BASE64_STANDARD.encode(&typed))
}

/// Unlike the crate's own verifier, this one is strict.
struct NoteVerifier {
    name: String,
    key: PublicKey,
}

impl signed_note::Verifier for NoteVerifier {
    fn name(&self) -> &str {
        &self.name
    }

    fn key_id(&self) -> u32 {
        signed_note::key_id(&self.name, &typed_key(ED25519, &self.key))
    }

    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        signature.try_into().is_ok_and(|signature| self.key.verifies(message, &Signature(signature)))
    }
}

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

    /// The secret by which it knows its own writing in a store.
    pub fn seal_key(&self) -> SealKey {
        self.key.seal_key()
    }

    /// Writes its private key to a new file.
    pub fn save_key(&self, path: &std::path::Path) -> Result<(), crate::KeyFileError> {
        self.key.save(path)
    }

    /// The C2SP verifier key of one log.
    pub fn verifier_key(&self, log: &LogId) -> String {
        verifier_key(&self.origin.of_log(log), ED25519, &self.public_key())
    }

    /// Signs a checkpoint. The entries must be durable: a log may never sign two roots for one size.
    pub fn sign(&self, log: LogId, size: u64, root: Hash) -> String {
        let text = Checkpoint { origin: self.origin.clone(), log, size, root }.text();
        let signature = self.key.sign(text.as_bytes());
        format!("{text}\n{}", signature_line(&self.origin.of_log(&log), ED25519, &self.public_key(), &signature.0))
    }
}
