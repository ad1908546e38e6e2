//! Bringing a sequencer's log into memory and up to date, and letting it go again.

use std::time::Instant;

use rayon::prelude::*;

use super::Sequencer;
use crate::crypto::Verifier;
use crate::format::{Body, json};
use crate::log::{Checked, Game};
use crate::store::{Author, StoreError, StoredTree};
use crate::tlog::Record;

/// After this many entries of an unknown author a snapshot is saved at once, so that they are not verified again.
const SNAPSHOT_UNKNOWN_ENTRIES: usize = 16;
/// Entries read from the store at once.
const PAGE: u64 = 256;
/// The memory for the entries that are parsed at once.
const PARSED_BYTES: usize = 8 << 20;
/// How far the clock of another process may be ahead, in milliseconds.
const CLOCK_ALLOWANCE: u64 = 60_000;

impl<G: Game> Sequencer<G> {
    /// Whether its log is in memory. If not, [`Self::log`] has only the first entry.
    pub fn is_loaded(&self) -> bool {
        self.reached.is_none()
    }

    /// Brings its log into memory, unless it is there.
    pub fn load(&mut self) -> Result<(), StoreError> {
        if self.is_loaded() { Ok(()) } else { self.catch_up() }
    }

    /// Frees the memory of its log. The log comes back when it is needed, and must then extend what it was.
    pub fn unload(&mut self) {
        self.reached.get_or_insert_with(|| self.log.tree().clone());
        self.log.rewind();
        self.judgements = Default::default();
        self.known_signatures = Default::default();
    }

    /// Applies the entries that the store has and this sequencer has not seen. A log that is not in memory starts from
    /// its last snapshot.
    ///
    /// Each entry is judged again. Its signatures are verified too, unless the store knows that the referee wrote it.
    pub fn catch_up(&mut self) -> Result<(), StoreError> {
        let id = self.log.id();
        let size = self.store.size(&id)?;
        if size < self.reached.as_ref().unwrap_or(self.log.tree()).size() {
            return Err(StoreError::lost_entries(&id, size));
        }
        let Some(reached) = self.reached.clone() else {
            self.replay(size, self.log.size())?;
            self.snapshots.save_if_due(&*self.store, &self.log);
            return Ok(());
        };
        if reached.size() > 0 && StoredTree::new(&*self.store, id).root(reached.size())? != reached.root() {
            return Err(StoreError::damaged(
                &id,
                reached.size() - 1,
                "the log up to it is not the one that was served",
            ));
        }
        self.log.rewind();
        if let Some(log) = self.snapshots.restore(&*self.store, id, size)? {
            self.log = log;
        }
        // A log that has never been in memory has no entries that are news.
        let first_new = if reached.size() == 0 { size } else { reached.size() };
        self.replay(size, first_new).inspect_err(|_| self.log.rewind())?;
        self.reached = None;
        self.snapshots.save_if_due(&*self.store, &self.log);
        Ok(())
    }

    /// Applies the stored entries until the log has `size`. Those from `first_new` on are held to the clock.
    fn replay(&mut self, size: u64, first_new: u64) -> Result<(), StoreError> {
        let verifier = Verifier::default();
        let mut unknown_entries = 0;
        while self.log.size() < size {
            let range = self.log.size()..size.min(self.log.size() + PAGE);
            let page = self.store.read_with_authors(&self.log.id(), range)?;
            unknown_entries += page.iter().filter(|(_, author)| *author != Author::Referee).count();
            let largest = page.iter().map(|(record, _)| json::parsed_bytes(&record.entry)).max().unwrap_or(0);
            for part in page.chunks((PARSED_BYTES / largest.max(1)).max(1)) {
                for ((stored, author), checked) in part.iter().zip(check_all(part, &verifier)) {
                    let is_news = *author != Author::Referee && stored.index >= first_new;
                    self.apply_stored(stored, checked, is_news)?;
                }
            }
        }
        if unknown_entries >= SNAPSHOT_UNKNOWN_ENTRIES {
            self.snapshots.make_due();
        }
        Ok(())
    }

    fn apply_stored(&mut self, stored: &Record, checked: Checked, is_news: bool) -> Result<(), StoreError> {
        let id = self.log.id();
        let damaged = |why: &str| StoreError::damaged(&id, stored.index, why);
        if is_news && self.is_early_forfeit(&checked) {
            return Err(damaged("it is a forfeit that is not due yet"));
        }
        // This comes first, since an entry that has been applied cannot be taken back.
        if self.log.tree().completed_by(&stored.entry) != stored.hashes {
            return Err(damaged("its hashes are not those of the log before it"));
        }
        let started = Instant::now();
        checked.append_to(&mut self.log).map_err(|fault| damaged(&fault.why))?;
        self.snapshots.note_entry(stored.entry.len(), started.elapsed());
        Ok(())
    }

    /// Whether `checked` is a forfeit whose deadline has not come by this sequencer's clock.
    fn is_early_forfeit(&self, checked: &Checked) -> bool {
        let Some(clock) = &self.clock else { return false };
        let is_forfeit = checked.entry().is_some_and(|entry| matches!(entry.body, Body::Ruling));
        is_forfeit && self.log.deadline().is_some_and(|deadline| deadline > clock().saturating_add(CLOCK_ALLOWANCE))
    }
}

/// The entry of each record, parsed, and with its signatures verified unless the referee wrote it.
fn check_all(records: &[(Record, Author)], verifier: &Verifier) -> Vec<Checked> {
    let check = |(record, author): &(Record, Author)| match author {
        Author::Referee => Checked::trusting(record.entry.clone()),
        Author::Unknown => Checked::new(record.entry.clone(), verifier),
    };
    // Only signatures take long enough to be worth waking other threads for.
    if records.iter().all(|(_, author)| *author == Author::Referee) {
        records.iter().map(check).collect()
    } else {
        records.par_iter().map(check).collect()
    }
}
