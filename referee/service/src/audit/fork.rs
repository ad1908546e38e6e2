//! Making and checking the proof that a referee has signed two histories of one log.

use ledger::{Checkpoint, HashFile, LogId, Prefix, PublicKey, Statement};

/// Two statements by one key that give different roots for the first `size` entries of a log.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ForkProof {
    /// The number of entries that both speak of.
    pub size: u64,
    /// A signed checkpoint of that size, or the receipt of a registration.
    pub checkpoint: String,
    /// Another of either kind, with the proof of what its first `size` entries are.
    pub prefix: Prefix,
}

/// What two signed statements about the same entries of one log come to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The log.
    pub log: LogId,
    /// The number of entries that both speak of.
    pub size: u64,
    /// Whether they give different roots. That proves a fork.
    pub is_fork: bool,
}

/// Compares two statements that [`Prefix::open`] has verified. It is `None` if they are about different entries.
pub fn compare_statements(one: &(Prefix, Checkpoint), other: &(Prefix, Checkpoint)) -> Option<Comparison> {
    let (prefix, checkpoint) = one;
    let (other_prefix, other_checkpoint) = other;
    let is_same_log = checkpoint.origin == other_checkpoint.origin && checkpoint.log == other_checkpoint.log;
    if !is_same_log || prefix.size != other_prefix.size {
        return None;
    }
    Some(Comparison { log: checkpoint.log, size: prefix.size, is_fork: prefix.root != other_prefix.root })
}

impl ForkProof {
    /// The proof that `longer`, whose history has these `hashes`, does not extend `shorter`. It is `None` if it does
    /// extend it, or if the hashes are not those that `longer` signs. Statements of one size need no hashes.
    pub(super) fn between(shorter: &Statement, longer: &Statement, hashes: &HashFile, key: &PublicKey) -> Option<Self> {
        let size = shorter.checkpoint.size;
        let (root, proof) = match size == longer.checkpoint.size {
            true => (longer.checkpoint.root, Vec::new()),
            false => (hashes.root(size).ok()?, hashes.consistency(longer.checkpoint.size, size).ok()?),
        };
        let prefix = Prefix { size, root, proof, note: longer.text.clone() };
        // It is checked as anyone else would check it.
        let halves = (Prefix::open(&shorter.text, key).ok()?, Prefix::open(&prefix.to_string(), key).ok()?);
        compare_statements(&halves.0, &halves.1)?.is_fork.then(|| Self {
            size,
            checkpoint: shorter.text.clone(),
            prefix,
        })
    }
}
