//! The proof, in a type, that the signatures of an envelope have been checked.

use contract_lang::Signers;

use crate::format::{Commit, Envelope, PublicKey, Rejection, limits};

/// An envelope whose signatures are all valid.
#[derive(Clone, Debug)]
pub struct Verified {
    envelope: Envelope,
    signers: Signers,
}

impl Verified {
    /// For an envelope whose signatures this process, or another with the referee's key, has already checked.
    pub(crate) fn trusting(envelope: Envelope) -> Self {
        Self { signers: envelope.signatures.keys().map(PublicKey::to_string).collect(), envelope }
    }

    /// The same, with its commit [packed](Commit::packed).
    pub(crate) fn packed(mut self) -> Self {
        self.envelope.commit = self.envelope.commit.packed();
        self
    }

    /// The envelope.
    pub fn envelope(&self) -> &Envelope {
        &self.envelope
    }

    /// Its commit.
    pub fn commit(&self) -> &Commit {
        &self.envelope.commit
    }

    /// Its signers, as rules see them.
    pub fn signers(&self) -> &Signers {
        &self.signers
    }

    /// The same commit with the signatures by `signers` alone.
    pub(crate) fn only(&self, signers: &Signers) -> Self {
        let mut envelope = self.envelope.clone();
        envelope.signatures.retain(|key, _| signers.contains(&key.to_string()));
        Self::trusting(envelope)
    }

    /// Adds the signatures by `wanted` keys that `other` has on the same commit, as far as the limit allows. It says
    /// whether any was new.
    pub(crate) fn add_signatures(&mut self, other: &Self, wanted: impl Fn(&PublicKey) -> bool) -> bool {
        let before = self.signers.len();
        debug_assert_eq!(self.commit().id(), other.commit().id());
        for (key, signature) in other.envelope.signatures.iter().filter(|(key, _)| wanted(key)) {
            if self.signers.len() < limits::SIGNATURES && self.signers.insert(key.to_string()) {
                self.envelope.signatures.insert(*key, *signature);
            }
        }
        self.signers.len() > before
    }
}

/// A decline whose signature is valid. It is a type apart from [`Verified`], so that nothing can judge or pool a
/// signature against a commit as one for it.
#[derive(Clone, Debug)]
pub struct VerifiedDecline {
    envelope: Envelope,
    key: PublicKey,
}

impl VerifiedDecline {
    /// For a decline whose signature this process, or another with the referee's key, has already checked.
    pub(crate) fn trusting(envelope: Envelope) -> Result<Self, Rejection> {
        let (key, _) = envelope.decliner()?;
        Ok(Self { envelope, key })
    }

    pub(crate) fn envelope(&self) -> &Envelope {
        &self.envelope
    }

    /// The commit that is declined.
    pub fn commit(&self) -> &Commit {
        &self.envelope.commit
    }

    /// The key that declines it.
    pub fn key(&self) -> PublicKey {
        self.key
    }
}
