//! Signing a commit, and declining one.

use std::collections::BTreeMap;

use super::SecretKey;
use crate::format::{Commit, Envelope};

impl Commit {
    /// An envelope with a signature by each of `keys`.
    pub fn signed_by<'k>(&self, keys: impl IntoIterator<Item = &'k SecretKey>) -> Envelope {
        let mut envelope = Envelope { commit: self.clone(), signatures: BTreeMap::new() };
        for key in keys {
            envelope.sign(key);
        }
        envelope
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
