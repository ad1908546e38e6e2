//! Snapshots: a log's whole state, saved now and then so that opening the log need not replay every entry.

use crate::format::LogId;
use crate::log::{Game, Log};
use crate::store::{Store, StoreError, StoredTree};

/// What a snapshot starts with. It must change whenever the serde form of a [`Log`] does, or the way in which that is
/// read. A snapshot with another tag is ignored.
const TAG: &[u8] = b"snapshot 4\n";
/// The fewest entries between two snapshots.
const FEWEST_ENTRIES: u64 = 256;
/// A large state is saved less often, so that snapshots cost each entry this many bytes at most.
const MOST_BYTES_PER_ENTRY: u64 = 128;

/// Saves the snapshots of one log, each when it is due.
pub struct Snapshots {
    /// The size of the log at which the next is due.
    due_at: u64,
}

impl Snapshots {
    /// For a log that has `size` entries now.
    pub fn starting_at(size: u64) -> Self {
        Self { due_at: size + FEWEST_ENTRIES }
    }

    /// Has the next call of [`Self::save_if_due`] save one.
    pub fn make_due(&mut self) {
        self.due_at = 0;
    }

    /// A failure is only logged. A snapshot is a cache, so the lack of one is no reason to fail a commit.
    pub fn save_if_due<G: Game>(&mut self, store: &dyn Store, log: &Log<G>) {
        if log.size() < self.due_at {
            return;
        }
        let mut bytes = TAG.to_vec();
        let saved = match serde_json::to_writer(&mut bytes, log) {
            Ok(()) => store.save_snapshot(&log.id(), &bytes),
            Err(error) => Err(StoreError::Unavailable(error.to_string())),
        };
        if let Err(error) = saved {
            tracing::warn!(log = %log.id(), %error, "snapshot not saved");
        }
        self.due_at = log.size() + FEWEST_ENTRIES.max(bytes.len() as u64 / MOST_BYTES_PER_ENTRY);
    }
}

/// The log in the stored snapshot, if there is one and it agrees with the `size` entries that the store has.
pub fn restore<G: Game>(store: &dyn Store, id: LogId, size: u64) -> Result<Option<Log<G>>, StoreError> {
    let Some(snapshot) = store.snapshot(&id)? else { return Ok(None) };
    let Some(json) = snapshot.strip_prefix(TAG) else { return Ok(None) };
    let Ok(log) = serde_json::from_slice::<Log<G>>(json) else { return Ok(None) };
    if log.id() != id || log.size() > size {
        return Ok(None);
    }
    let stored_root = StoredTree::new(store, id).root(log.size())?;
    Ok((stored_root == log.tree().root()).then_some(log))
}
