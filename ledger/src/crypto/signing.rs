//! Signing a commit, and declining one.

use std::collections::BTreeMap;

use super::SecretKey;
use crate::format::{Commit, Envelope, Rejection};

impl Commit {
    /// An envelope with a signature by each of `keys`.
    pub fn signed_by<'k>(&self, keys: impl IntoIterator<Item = &'k SecretKey>) -> Envelope {
        let mut envelope = Envelope { commit: self.clone(), signatures: BTreeMap::new() };
        for key in keys {
            envelope.sign(key);
        }
        envelope
    }

    /// The same for keys that may be [held elsewhere](SecretKey::held_elsewhere).
    pub fn try_signed_by<'k>(&self, keys: impl IntoIterator<Item = &'k SecretKey>) -> Result<Envelope, Rejection> {
        let sign = |key: &SecretKey| Ok((key.public(), key.try_sign(self.signed_bytes())?));
        Ok(Envelope { commit: self.clone(), signatures: keys.into_iter().map(sign).collect::<Result<_, Rejection>>()? })
    }

    /// [`Self::declined_by`] for a key that may be held elsewhere.
    pub fn try_declined_by(&self, key: &SecretKey) -> Result<Envelope, Rejection> {
        let signatures = BTreeMap::from([(key.public(), key.try_sign(&self.decline_bytes())?)]);
        Ok(Envelope { commit: self.clone(), signatures })
    }

    /// The envelope by which `key` declines this commit, and takes back any signature that it has given to it.
    pub fn declined_by(&self, key: &SecretKey) -> Envelope {
        let signatures = BTreeMap::from([(key.public(), key.sign(&self.decline_bytes()))]);
        Envelope { commit: self.clone(), signatures }
    }
}

impl Envelope {
    /// Adds a signature.
    pub fn sign(&mut self, key: &SecretKey) {
        self.signatures.insert(key.public(), key.sign(self.commit.signed_bytes()));
    }
}
