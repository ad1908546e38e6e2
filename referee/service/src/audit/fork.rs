//! Making and checking the proof that a referee has signed two histories of one log.

use ledger::store::{MemoryStore, Record, Store, StoreError};
use ledger::tree::StoredTree;
use ledger::{Checkpoint, LogId, Prefix, PublicKey};

/// Two statements by one key that give different roots for the first `size` entries of a log.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ForkProof {
    /// The number of entries that both speak of.
    pub size: u64,
    /// A signed checkpoint of that size.
    pub checkpoint: String,
    /// A later checkpoint, with the proof of what its first `size` entries are.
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

/// A checkpoint that has been verified, and the note that it came in.
#[derive(Clone)]
pub(super) struct Signed {
    pub note: String,
    pub checkpoint: Checkpoint,
}

/// The hashes of one history of a log, without its entries.
pub(super) struct Hashes {
    log: LogId,
    store: MemoryStore,
}

impl Hashes {
    pub fn new(log: LogId) -> Self {
        Self { log, store: MemoryStore::default() }
    }

    pub fn push(&self, record: Record) -> Result<(), StoreError> {
        self.store.append(&self.log, &[Record { commit: None, entry: Vec::new(), ..record }])
    }

    pub fn tree(&self) -> StoredTree<'_> {
        StoredTree::new(&self.store, self.log)
    }
}

impl ForkProof {
    /// The proof that `longer`, whose history has these `hashes`, does not extend `shorter`. It is `None` if it does
    /// extend it, or if the hashes are not those that `longer` signs.
    pub(super) fn between(shorter: &Signed, longer: &Signed, hashes: &Hashes, key: &PublicKey) -> Option<Self> {
        let size = shorter.checkpoint.size;
        let prefix = Prefix {
            size,
            root: hashes.tree().root(size).ok()?,
            proof: hashes.tree().consistency(longer.checkpoint.size, size).ok()?,
            note: longer.note.clone(),
        };
        let is_proof = prefix.root != shorter.checkpoint.root && Prefix::open(&prefix.to_string(), key).is_ok();
        is_proof.then(|| Self { size, checkpoint: shorter.note.clone(), prefix })
    }
}
