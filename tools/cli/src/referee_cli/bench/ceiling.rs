//! The rate that no referee can beat without a faster check: plain `verify_strict`, and nothing else.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ed25519_dalek::{Signature, VerifyingKey};
use ledger::Envelope;
use rayon::prelude::*;

/// The signatures of some envelopes, with their keys decoded beforehand.
pub struct Ceiling<'a>(Vec<(&'a [u8], Signatures)>);

type Signatures = Vec<(VerifyingKey, Signature)>;

impl<'a> Ceiling<'a> {
    pub fn of(envelopes: impl IntoParallelIterator<Item = &'a Envelope>) -> Result<Self> {
        let decoded = envelopes.into_par_iter().map(|envelope| {
            let signatures = envelope.signatures.iter();
            let decoded = signatures
                .map(|(key, signature)| Ok((VerifyingKey::from_bytes(&key.0)?, Signature::from_bytes(&signature.0))));
            Ok((envelope.commit.signed_bytes(), decoded.collect::<Result<_>>()?))
        });
        decoded.collect::<Result<_>>().map(Self)
    }

    /// Envelopes a second, on all cores.
    pub fn rate(&self) -> Result<f64> {
        let started = Instant::now();
        ensure!(self.0.par_iter().all(|(message, signatures)| valid(message, signatures)), "a signature is not valid");
        Ok(self.0.len() as f64 / started.elapsed().as_secs_f64())
    }

    /// The microseconds that one core takes for each envelope.
    pub fn timings(&self) -> Result<Vec<f64>> {
        let check = |(message, signatures): &(&[u8], Signatures)| {
            super::microseconds(|| valid(message, signatures).then_some(()).context("a signature is not valid"))
        };
        self.0.iter().map(check).collect()
    }
}

fn valid(message: &[u8], signatures: &[(VerifyingKey, Signature)]) -> bool {
    signatures.iter().all(|(key, signature)| key.verify_strict(message, signature).is_ok())
}
