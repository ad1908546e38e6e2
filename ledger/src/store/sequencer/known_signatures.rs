//! The pooled signatures that this process has verified, so that reading a pool again costs no second check.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;

use crate::format::{Commit, CommitId, PublicKey, Signature};

/// Signatures remembered for one contract. A full pool has about 5,000, and forgetting one costs only its check.
const PER_CONTRACT: usize = 7000;

/// Valid signatures of one log, by contract.
#[derive(Default)]
pub struct KnownSignatures(Mutex<HashMap<String, AtHead>>);

/// The valid signatures on commits that follow one head. Like the pool, they are dropped when the head has moved.
#[derive(Default)]
struct AtHead {
    head: Option<CommitId>,
    fingerprints: HashSet<blake3::Hash>,
}

fn fingerprint(commit: &Commit, key: &PublicKey, signature: &Signature) -> blake3::Hash {
    blake3::Hasher::new().update(&commit.id().0).update(&key.0).update(&signature.0).finalize()
}

impl KnownSignatures {
    /// Whether `signature` is that of `key` on `commit`. It is verified unless it is known already.
    pub fn is_valid(&self, commit: &Commit, key: &PublicKey, signature: &Signature) -> bool {
        if self.knows(commit, key, signature) {
            return true;
        }
        let valid = key.verifies(commit.signed_bytes(), signature);
        if valid {
            self.remember(commit, key, signature);
        }
        valid
    }

    /// Notes a signature that this process has verified.
    pub fn remember(&self, commit: &Commit, key: &PublicKey, signature: &Signature) {
        let mut contracts = self.0.lock();
        let known = contracts.entry(commit.contract().to_owned()).or_default();
        if known.head != commit.parent() || known.fingerprints.len() >= PER_CONTRACT {
            *known = AtHead { head: commit.parent(), fingerprints: HashSet::new() };
        }
        known.fingerprints.insert(fingerprint(commit, key, signature));
    }

    fn knows(&self, commit: &Commit, key: &PublicKey, signature: &Signature) -> bool {
        let contracts = self.0.lock();
        let known = contracts.get(commit.contract());
        known.is_some_and(|known| known.fingerprints.contains(&fingerprint(commit, key, signature)))
    }
}

#[cfg(test)]
mod tests {
    use contract_lang::Action;

    use super::*;
    use crate::{LogId, SecretKey};

    #[test]
    fn a_known_signature_is_not_verified_again_until_the_head_moves() {
        let commit_on = |head| Commit::new(LogId([1; 32]), "main", head, vec![Action::post("/n.num", 1).unwrap()]);
        let first = commit_on(None).unwrap();
        let second = commit_on(Some(first.id())).unwrap();
        let key = SecretKey::insecure("member");
        // No check would pass this one, so it is taken for valid exactly when the check is skipped.
        let unverifiable = Signature([0; 64]);
        let known = KnownSignatures::default();

        assert!(!known.is_valid(&first, &key.public(), &unverifiable));
        known.remember(&first, &key.public(), &unverifiable);
        assert!(known.is_valid(&first, &key.public(), &unverifiable));
        assert!(known.is_valid(&second, &key.public(), &key.sign(second.signed_bytes())));
        assert!(!known.is_valid(&first, &key.public(), &unverifiable));
    }
}
