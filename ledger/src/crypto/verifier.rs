//! Signature checks. Every verdict is that of `verify_strict`; batch verification is never used, because it accepts
//! some signatures that the strict rule rejects.

use std::collections::HashMap;

use ed25519_dalek::VerifyingKey;
use parking_lot::RwLock;

use super::Verified;
use super::prepared::{self, Prepared};
use crate::format::{Envelope, PublicKey, Rejection, Signature};

/// Prepared keys that a verifier keeps: about 12 MB of them.
const CACHED_KEYS: usize = 32_768;
/// Signatures that share one field inversion. A bad one is noticed only at the end of its run.
const RUN: usize = 16;

impl PublicKey {
    /// Whether `signature` is this key's on `message`, by `verify_strict`.
    pub fn verifies(&self, message: &[u8], signature: &Signature) -> bool {
        self.decode().is_some_and(|key| strictly_valid(&key, message, signature))
    }
}

fn strictly_valid(key: &VerifyingKey, message: &[u8], signature: &Signature) -> bool {
    key.verify_strict(message, &ed25519_dalek::Signature::from_bytes(&signature.0)).is_ok()
}

/// Checks envelopes, on any number of threads at once. A roster's keys repeat, so it keeps them prepared.
#[derive(Default)]
pub struct Verifier {
    keys: RwLock<HashMap<PublicKey, Prepared>>,
}

impl Verifier {
    /// Checks every signature, and names the first key whose signature is bad.
    pub fn verify(&self, envelope: Envelope) -> Result<Verified, Rejection> {
        envelope.check_count()?;
        let signatures: Vec<_> = envelope.signatures.iter().collect();
        match signatures.chunks(RUN).find_map(|run| self.first_bad(envelope.commit.signed_bytes(), run)) {
            Some(key) => Err(Rejection::BadSignature(key)),
            None => Ok(Verified::trusting(envelope)),
        }
    }

    /// Whether `signature` is that of `key` on `message`.
    pub fn is_valid(&self, key: &PublicKey, message: &[u8], signature: &Signature) -> bool {
        self.first_bad(message, &[(key, signature)]).is_none()
    }

    fn first_bad(&self, message: &[u8], run: &[(&PublicKey, &Signature)]) -> Option<PublicKey> {
        let known: Vec<Option<Prepared>> = {
            let keys = self.keys.read();
            run.iter().map(|(key, _)| keys.get(key).copied()).collect()
        };
        let quick = known
            .iter()
            .zip(run)
            .filter_map(|(prepared, (key, signature))| Some((prepared.as_ref()?, *key, *signature)));
        let mut verdicts = prepared::verify(message, quick).into_iter();
        let mut valid = |prepared: &Option<Prepared>, key, signature| match prepared {
            Some(_) => verdicts.next() == Some(true),
            None => self.meet(key, message, signature),
        };
        known
            .iter()
            .zip(run)
            .find(|(prepared, (key, signature))| !valid(prepared, key, signature))
            .map(|(_, (key, _))| **key)
    }

    /// Checks a key's first signature the plain way. Only a key that has signed something is worth preparing.
    fn meet(&self, key: &PublicKey, message: &[u8], signature: &Signature) -> bool {
        let Some(decoded) = key.decode().filter(|decoded| strictly_valid(decoded, message, signature)) else {
            return false;
        };
        let (prepared, mut keys) = (Prepared::new(decoded.to_edwards()), self.keys.write());
        if keys.len() >= CACHED_KEYS {
            keys.clear();
        }
        keys.insert(*key, prepared);
        true
    }
}
