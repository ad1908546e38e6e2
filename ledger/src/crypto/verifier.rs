//! Signature checks. Every verdict is that of `verify_strict`; batch verification is never used, because it accepts
//! some signatures that the strict rule rejects.

use std::collections::HashMap;

use ed25519_dalek::VerifyingKey;
use parking_lot::RwLock;

use super::prepared::{self, Prepared};
use super::{Verified, VerifiedDecline};
use crate::format::{Envelope, PublicKey, Rejection, Signature};

/// Prepared keys that a verifier keeps: about 12 MB of them.
const CACHED_KEYS: usize = 32_768;
/// Signatures that are checked together, so that they share one field inversion. A longer run would waste more work on
/// a bad signature, which is noticed only at the end of its run.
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

/// Checks envelopes, on any number of threads at once.
///
/// The same keys sign again and again, so it caches each in a prepared form that makes later checks quicker.
#[derive(Default)]
pub struct Verifier {
    keys: RwLock<HashMap<PublicKey, Prepared>>,
}

impl Verifier {
    /// Checks every signature, and names the first key whose signature is bad.
    pub fn verify(&self, envelope: Envelope) -> Result<Verified, Rejection> {
        envelope.check_count()?;
        let signatures: Vec<_> = envelope.signatures.iter().collect();
        for run in signatures.chunks(RUN) {
            if let Some(key) = self.first_bad(envelope.commit.signed_bytes(), run) {
                return Err(Rejection::BadSignature(key));
            }
        }
        Ok(Verified::trusting(envelope))
    }

    /// Checks that `envelope` has exactly one signature, and that it declines the commit.
    pub fn verify_decline(&self, envelope: Envelope) -> Result<VerifiedDecline, Rejection> {
        let (key, signature) = envelope.decliner()?;
        if !self.is_valid(&key, &envelope.commit.decline_bytes(), &signature) {
            return Err(Rejection::bad_decline_signature(key));
        }
        VerifiedDecline::trusting(envelope)
    }

    /// Whether `signature` is that of `key` on `message`.
    pub fn is_valid(&self, key: &PublicKey, message: &[u8], signature: &Signature) -> bool {
        self.first_bad(message, &[(key, signature)]).is_none()
    }

    /// The first key in `run` whose signature on `message` is not valid.
    fn first_bad(&self, message: &[u8], run: &[(&PublicKey, &Signature)]) -> Option<PublicKey> {
        let cached: Vec<Option<Prepared>> = {
            let keys = self.keys.read();
            run.iter().map(|(key, _)| keys.get(key).copied()).collect()
        };
        let by_cached_keys = cached
            .iter()
            .zip(run)
            .filter_map(|(prepared, (key, signature))| Some((prepared.as_ref()?, *key, *signature)));
        // There is one answer for each cached key, in the order of the run.
        let mut answers = prepared::verify(message, by_cached_keys).into_iter();
        for (prepared, (key, signature)) in cached.iter().zip(run) {
            let is_valid = match prepared {
                Some(_) => answers.next() == Some(true),
                None => self.verify_and_cache(key, message, signature),
            };
            if !is_valid {
                return Some(**key);
            }
        }
        None
    }

    /// Checks the signature of a key that is not cached. Only a key that has signed something is worth caching.
    fn verify_and_cache(&self, key: &PublicKey, message: &[u8], signature: &Signature) -> bool {
        let Some(decoded) = key.decode() else { return false };
        if !strictly_valid(&decoded, message, signature) {
            return false;
        }
        let prepared = Prepared::new(decoded.to_edwards());
        let mut keys = self.keys.write();
        if keys.len() >= CACHED_KEYS {
            keys.clear();
        }
        keys.insert(*key, prepared);
        true
    }
}
