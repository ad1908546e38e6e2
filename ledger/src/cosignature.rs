//! C2SP tlog-cosignature: a witness's timestamped signature on a checkpoint.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::checkpoint::{signature_line, verifier_key};
use crate::{Origin, PublicKey, SecretKey, Signature};

/// The signature type of an Ed25519 cosignature.
const COSIGNATURE_V1: u8 = 4;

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
    format!("cosignature/v1\ntime {seconds}\n{}\n", note.rsplit_once("\n\n").map_or(note, |(text, _)| text))
}

impl WitnessKey {
    pub(crate) fn cosign(&self, secret: &SecretKey, note: &str, seconds: u64) -> String {
        self.line(seconds, &secret.sign(message(note, seconds).as_bytes()))
    }

    fn line(&self, seconds: u64, signature: &Signature) -> String {
        signature_line(
            &self.name.to_string(),
            COSIGNATURE_V1,
            &self.key,
            &[&seconds.to_be_bytes()[..], &signature.0].concat(),
        )
    }

    /// This witness's valid cosignature among `lines`, for the checkpoint in `note`: its line, and its Unix time.
    pub fn find(&self, note: &str, lines: &str) -> Option<(String, u64)> {
        lines.lines().find_map(|line| {
            let payload = BASE64_STANDARD.decode(line.rsplit(' ').next()?).ok()?;
            let (seconds, signature) =
                (u64::from_be_bytes(*payload.get(4..)?.first_chunk()?), Signature(*payload.last_chunk()?));
            let ours = self.line(seconds, &signature);
            (ours.trim_end() == line && self.key.verifies(message(note, seconds).as_bytes(), &signature))
                .then_some((ours, seconds))
        })
    }
}

impl fmt::Display for WitnessKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&verifier_key(&self.name.to_string(), COSIGNATURE_V1, &self.key))
    }
}

impl FromStr for WitnessKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (name, rest) = text.trim().split_once('+')?;
            let typed = BASE64_STANDARD.decode(rest.split_once('+')?.1).ok()?;
            Some(Self { name: name.parse().ok()?, key: PublicKey(*typed.last_chunk()?) })
        };
        read()
            .filter(|key| key.to_string() == text.trim())
            .ok_or("expected a witness's verifier key, NAME+ID+KEY, as `referee witness` prints it")
    }
}
