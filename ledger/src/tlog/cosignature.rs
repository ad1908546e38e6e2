//! C2SP tlog-cosignature: a witness's timestamped signature on a checkpoint.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::note::{KeyType, NoteKey};
use crate::crypto::SecretKey;
use crate::format::{Origin, PublicKey, Signature};

/// A witness's name and public key. Its text form is a C2SP verifier key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WitnessKey {
    /// Its name.
    pub name: Origin,
    /// Its key.
    pub key: PublicKey,
}

/// What a witness signs for the checkpoint in `note`.
fn message(note: &str, seconds: u64) -> String {
    let text = note.rsplit_once("\n\n").map_or(note, |(text, _signatures)| text);
    format!("cosignature/v1\ntime {seconds}\n{text}\n")
}

/// The Unix time and the signature in a cosignature line, whichever key it names.
fn time_and_signature(line: &str) -> Option<(u64, Signature)> {
    let payload = BASE64_STANDARD.decode(line.rsplit(' ').next()?).ok()?;
    let (_key_id, rest) = payload.split_first_chunk::<4>()?;
    let seconds = u64::from_be_bytes(*rest.first_chunk()?);
    let signature = Signature(*payload.last_chunk()?);
    Some((seconds, signature))
}

impl WitnessKey {
    /// The line that cosigns the checkpoint in `note` at the Unix time `seconds`.
    pub(crate) fn cosign(&self, secret: &SecretKey, note: &str, seconds: u64) -> String {
        self.line(seconds, &secret.sign(message(note, seconds).as_bytes()))
    }

    /// This witness's valid cosignature among `lines`, for the checkpoint in `note`: its line, and its Unix time.
    pub fn find(&self, note: &str, lines: &str) -> Option<(String, u64)> {
        for line in lines.lines() {
            let Some((seconds, signature)) = time_and_signature(line) else { continue };
            // Writing the line again checks its name, its key id and its length in one comparison.
            let expected = self.line(seconds, &signature);
            if expected.trim_end() == line && self.key.verifies(message(note, seconds).as_bytes(), &signature) {
                return Some((expected, seconds));
            }
        }
        None
    }

    fn line(&self, seconds: u64, signature: &Signature) -> String {
        self.note_key().signature_line(&[&seconds.to_be_bytes()[..], &signature.0].concat())
    }

    fn note_key(&self) -> NoteKey<'_> {
        NoteKey { name: self.name.as_str(), key_type: KeyType::CosignatureV1, key: self.key }
    }

    /// Takes the name and the key from `NAME+ID+KEY`, and checks nothing else.
    fn from_fields(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('+')?;
        let (_key_id, encoded) = rest.split_once('+')?;
        let type_and_key = BASE64_STANDARD.decode(encoded).ok()?;
        Some(Self { name: name.parse().ok()?, key: PublicKey(*type_and_key.last_chunk()?) })
    }
}

impl fmt::Display for WitnessKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.note_key().verifier_key())
    }
}

impl FromStr for WitnessKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        match Self::from_fields(text) {
            // Writing the key again checks its id and its type.
            Some(key) if key.to_string() == text => Ok(key),
            _ => Err("expected a witness's verifier key, NAME+ID+KEY, as `referee witness` prints it"),
        }
    }
}
