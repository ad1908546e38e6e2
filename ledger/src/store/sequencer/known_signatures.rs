//! The pooled signatures that this process has verified, so that reading a pool again costs no second check.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;

use crate::crypto::Verified;
use crate::format::{Commit, CommitId, Envelope, PublicKey, Signature};
use crate::log::Account;

/// Signatures remembered for one contract's head. A full pool has about 5,000, and forgetting one costs only its check.
const ON_HEAD: usize = 7000;
/// Floating commits whose signatures are remembered for one contract. That is several times as many as a pool has.
const FLOATING_COMMITS: usize = 8192;

/// Valid signatures for commits of one log, by contract. A decline is never among them.
#[derive(Default)]
pub struct KnownSignatures(Mutex<HashMap<String, OfContract>>);

#[derive(Default)]
struct OfContract {
    head: Option<CommitId>,
    /// The fingerprint of each signature on a commit that names `head`. They are dropped when the head has moved.
    on_head: HashSet<blake3::Hash>,
    /// For each floating commit, one fingerprint of all its pooled signatures. A pool may have 128 for each.
    floating: HashMap<CommitId, blake3::Hash>,
}

fn fingerprint<'a>(
    commit: &Commit,
    signatures: impl IntoIterator<Item = (&'a PublicKey, &'a Signature)>,
) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&commit.id().0);
    for (key, signature) in signatures {
        hasher.update(&key.0).update(&signature.0);
    }
    hasher.finalize()
}

impl KnownSignatures {
    /// What can be used of an envelope from a pool of `account`: the valid signatures by those keys
    /// that may pool. It is `None` if there is no such signature.
    pub fn usable(&self, mut pooled: Envelope, account: &Account) -> Option<Verified> {
        let commit = pooled.commit.clone();
        pooled.signatures.retain(|key, _| account.may_pool(&commit, key));
        let stored_count = pooled.signatures.len();
        if !commit.is_floating() {
            pooled.signatures.retain(|key, signature| self.is_valid(&commit, key, signature));
        } else if !self.knows_floating(&pooled) {
            pooled.signatures.retain(|key, signature| key.verifies(commit.signed_bytes(), signature));
            self.remember_floating(&pooled);
        }
        if pooled.signatures.len() < stored_count {
            tracing::warn!(
                log = %commit.log(),
                commit = %commit.id(),
                "pooled signatures were changed in the store, and are left out; their signers can send them again"
            );
        }
        (!pooled.signatures.is_empty()).then(|| Verified::trusting(pooled))
    }

    /// About how much memory they take.
    pub fn footprint(&self) -> usize {
        let of_contract = |known: &OfContract| known.on_head.capacity() + 2 * known.floating.capacity();
        size_of::<blake3::Hash>() * self.0.lock().values().map(of_contract).sum::<usize>()
    }

    /// Notes every signature of `signed`.
    pub fn remember_all(&self, signed: &Verified) {
        if signed.commit().is_floating() {
            return self.remember_floating(signed.envelope());
        }
        for (key, signature) in &signed.envelope().signatures {
            self.remember(signed.commit(), key, signature);
        }
    }

    /// Whether `signature` is that of `key` on `commit`, which names a head. It is verified unless it is known already.
    fn is_valid(&self, commit: &Commit, key: &PublicKey, signature: &Signature) -> bool {
        if self.knows(commit, key, signature) {
            return true;
        }
        let valid = key.verifies(commit.signed_bytes(), signature);
        if valid {
            self.remember(commit, key, signature);
        }
        valid
    }

    /// Notes a signature that this process has verified, on a commit that names a head.
    fn remember(&self, commit: &Commit, key: &PublicKey, signature: &Signature) {
        let mut contracts = self.0.lock();
        let known = contracts.entry(commit.contract().to_owned()).or_default();
        if known.head != commit.parent() || known.on_head.len() >= ON_HEAD {
            known.head = commit.parent();
            known.on_head = HashSet::new();
        }
        known.on_head.insert(fingerprint(commit, [(key, signature)]));
    }

    fn knows(&self, commit: &Commit, key: &PublicKey, signature: &Signature) -> bool {
        let wanted = fingerprint(commit, [(key, signature)]);
        self.0.lock().get(commit.contract()).is_some_and(|known| known.on_head.contains(&wanted))
    }

    /// Notes that this process has verified every signature of `envelope`, whose commit floats.
    fn remember_floating(&self, Envelope { commit, signatures }: &Envelope) {
        let mut contracts = self.0.lock();
        let known = contracts.entry(commit.contract().to_owned()).or_default();
        if known.floating.len() >= FLOATING_COMMITS {
            known.floating.clear();
        }
        known.floating.insert(commit.id(), fingerprint(commit, signatures));
    }

    fn knows_floating(&self, Envelope { commit, signatures }: &Envelope) -> bool {
        let wanted = fingerprint(commit, signatures);
        self.0.lock().get(commit.contract()).is_some_and(|known| known.floating.get(&commit.id()) == Some(&wanted))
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
