//! Snapshots: a log's whole state, saved now and then so that opening the log need not replay every entry.

use std::time::{Duration, Instant};

use crate::format::LogId;
use crate::log::{Game, Log};
use crate::store::{Store, StoreError, StoredTree};

/// The fewest entries between two snapshots, unless the entries are costly.
const FEWEST_ENTRIES: u64 = 256;
/// A large state is saved less often, so that snapshots cost each cheap entry this many bytes at most.
const MOST_BYTES_PER_ENTRY: u64 = 128;
/// A snapshot is also due when the entries since the last one would take this long to replay.
const LONGEST_REPLAY: Duration = Duration::from_millis(400);
/// But they must take this many times as long as the snapshot itself, so that snapshots are a small part of the work.
const REPLAY_PER_SAVE: u32 = 5;
/// The time for reading an entry from the store and parsing it, for each of its bytes.
const READING_PER_BYTE: Duration = Duration::from_nanos(20);

/// What a snapshot starts with. It changes with the source of this crate and of the game, and a snapshot with another
/// tag is ignored. The contracts in it check the source of the rule language for themselves.
fn tag<G: Game>() -> String {
    format!("snapshot {} {}\n", env!("SOURCE_HASH"), G::SNAPSHOT_TAG)
}

impl<G: Game> Log<G> {
    /// All its state, in a form from which only the same source code can carry on.
    pub fn to_snapshot(&self) -> serde_json::Result<Vec<u8>> {
        let mut bytes = tag::<G>().into_bytes();
        serde_json::to_writer(&mut bytes, self)?;
        Ok(bytes)
    }

    /// The log in a snapshot, unless that is damaged or was made by other source code. Nothing in it is verified.
    pub fn from_snapshot(snapshot: &[u8]) -> Option<Self> {
        serde_json::from_slice(snapshot.strip_prefix(tag::<G>().as_bytes())?).ok()
    }
}

/// Saves the snapshots of one log, each when it is due.
pub struct Snapshots {
    /// The size of the log at which the next is due.
    due_at: u64,
    /// How much longer a replay may get before the next is due.
    replay_allowed: Duration,
}

impl Default for Snapshots {
    fn default() -> Self {
        Self::after(0, 0, Duration::ZERO)
    }
}

impl Snapshots {
    /// For a log whose last snapshot was of `size` entries, had so many `bytes`, and `took` so long.
    fn after(size: u64, bytes: usize, took: Duration) -> Self {
        Self {
            due_at: size + FEWEST_ENTRIES.max(bytes as u64 / MOST_BYTES_PER_ENTRY),
            replay_allowed: LONGEST_REPLAY.max(took * REPLAY_PER_SAVE),
        }
    }

    /// Has the next call of [`Self::save_if_due`] save one.
    pub fn make_due(&mut self) {
        self.due_at = 0;
    }

    /// Notes that the log has a new entry of so many `bytes`, which `took` so long to judge and to apply.
    pub fn note_entry(&mut self, bytes: usize, took: Duration) {
        self.replay_allowed = self.replay_allowed.saturating_sub(took + READING_PER_BYTE * bytes as u32);
    }

    /// A failure is only logged. A snapshot is a cache, so the lack of one is no reason to fail a commit.
    pub fn save_if_due<G: Game>(&mut self, store: &dyn Store, log: &Log<G>) {
        if log.size() < self.due_at && !self.replay_allowed.is_zero() {
            return;
        }
        let started = Instant::now();
        let snapshot = log.to_snapshot().map_err(|error| StoreError::Unavailable(error.to_string()));
        let bytes = snapshot.as_ref().map_or(0, Vec::len);
        let saved = snapshot.and_then(|snapshot| store.save_snapshot(&log.id(), &snapshot));
        let took = if saved.is_ok() { started.elapsed() } else { Duration::ZERO };
        if let Err(error) = saved {
            tracing::warn!(log = %log.id(), %error, "snapshot not saved");
        }
        *self = Self::after(log.size(), bytes, took);
    }

    /// The log in the stored snapshot, if there is one and it agrees with the `size` entries that the store has.
    pub fn restore<G: Game>(&mut self, store: &dyn Store, id: LogId, size: u64) -> Result<Option<Log<G>>, StoreError> {
        *self = Self::default();
        let Some(snapshot) = store.snapshot(&id)? else { return Ok(None) };
        let started = Instant::now();
        let Some(log) = Log::<G>::from_snapshot(&snapshot) else { return Ok(None) };
        // Saving takes about half as long as loading.
        let time_to_save = started.elapsed() / 2;
        if log.id() != id || log.size() > size || StoredTree::new(store, id).root(log.size())? != log.tree().root() {
            return Ok(None);
        }
        *self = Self::after(log.size(), snapshot.len(), time_to_save);
        Ok(Some(log))
    }
}
