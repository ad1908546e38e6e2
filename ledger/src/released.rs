//! Public paths that do not follow the folders, and are kept because they have been released.

use crate::{Acknowledgement, Game, Sequencer, Verified};

/// The RFC 6962 Merkle tree over a log's entries.
pub mod tree {
    pub use crate::store::stored_tree::StoredTree;
    pub use crate::tlog::{Frontier, Hash, leaf_hash};
}

impl<G: Game> Sequencer<G> {
    /// [`Self::accept_runs`] with one commit for each log.
    pub fn accept_all(commits: Vec<(&mut Self, &Verified)>, now: u64) -> Vec<Option<Acknowledgement>> {
        let runs = commits.into_iter().map(|(sequencer, sent)| (sequencer, vec![sent])).collect();
        Self::accept_runs(runs, now).into_iter().flatten().collect()
    }
}
