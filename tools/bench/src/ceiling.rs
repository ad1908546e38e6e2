//! The rate that no referee can beat without a faster signature check: plain `verify_strict`, and nothing else.

use std::time::Instant;

use anyhow::{Result, ensure};
use ed25519_dalek::{Signature, VerifyingKey};
use ledger::Envelope;
use rayon::prelude::*;

use crate::timing::microseconds;

/// The signatures of some envelopes, ready to be checked against the clock.
pub struct Ceiling<'a> {
    messages: Vec<SignedMessage<'a>>,
}

impl<'a> Ceiling<'a> {
    pub fn of(envelopes: impl IntoParallelIterator<Item = &'a Envelope>) -> Result<Self> {
        let messages = envelopes.into_par_iter().map(SignedMessage::decode).collect::<Result<_>>()?;
        Ok(Self { messages })
    }

    /// Envelopes a second, on all cores.
    pub fn rate(&self) -> Result<f64> {
        let started = Instant::now();
        ensure!(self.messages.par_iter().all(SignedMessage::is_valid), "a signature is not valid");
        Ok(self.messages.len() as f64 / started.elapsed().as_secs_f64())
    }

    /// The microseconds that one core takes for each envelope.
    pub fn timings(&self) -> Result<Vec<f64>> {
        let mut timings = Vec::new();
        for message in &self.messages {
            timings.push(microseconds(|| {
                ensure!(message.is_valid(), "a signature is not valid");
                Ok(())
            })?);
        }
        Ok(timings)
    }
}

/// The signed bytes of one envelope. Its keys are decoded beforehand, so that decoding them is not timed.
struct SignedMessage<'a> {
    bytes: &'a [u8],
    signatures: Vec<(VerifyingKey, Signature)>,
}

impl<'a> SignedMessage<'a> {
    fn decode(envelope: &'a Envelope) -> Result<Self> {
        let mut signatures = Vec::new();
        for (key, signature) in envelope.signatures.iter() {
            signatures.push((VerifyingKey::from_bytes(&key.0)?, Signature::from_bytes(&signature.0)));
        }
        Ok(Self { bytes: envelope.commit.signed_bytes(), signatures })
    }

    fn is_valid(&self) -> bool {
        self.signatures.iter().all(|(key, signature)| key.verify_strict(self.bytes, signature).is_ok())
    }
}
