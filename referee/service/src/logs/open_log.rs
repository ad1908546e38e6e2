//! One log in memory: its lock, and what can be known of it without the lock.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::Instant;

use ledger::store::{Group, StoreError};
use ledger::{Acknowledgement, Game, Sequencer, Verified};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;

use super::feed::Feed;

/// The deadline of a log that has none.
const NEVER: u64 = u64::MAX;

/// One log in memory. Its lock orders its commits. No two logs share a lock.
pub struct OpenLog<G> {
    sequencer: Mutex<Sequencer<G>>,
    /// The size that waiters are told. It runs ahead of the sequencer on news of another process's entries.
    announced_size: watch::Sender<u64>,
    /// When a forfeit falls due.
    deadline: AtomicU64,
    /// Whether another process may have appended since the sweep last looked.
    may_be_behind: AtomicBool,
    /// About how many bytes it took when its lock was last given up.
    footprint: AtomicUsize,
    /// The size at which its summary was last saved.
    pub summarized_size: AtomicU64,
    /// The commits that have found it locked. They are judged together, and share one sync.
    pub waiting_commits: Group<Verified, Option<Acknowledgement>>,
    /// This is held by a reader who works on a copy of a contract, so that there is only one such copy.
    pub copy: Mutex<()>,
    /// This counts up whenever the log or one of its pools has grown, here or in another process.
    activity: watch::Sender<u64>,
    /// [`Sequencer::pool_changes`] when the lock was last given up.
    pool_changes: AtomicU64,
    /// The feeds of those contracts whose proposals have been followed. This lock is taken before any other.
    pub feeds: Mutex<HashMap<String, Followed>>,
    feed_bytes: AtomicUsize,
}

/// A contract's feed, and for how long it is up to date.
pub struct Followed {
    pub feed: Feed,
    /// The log's activity when the feed last looked.
    pub activity: u64,
    /// The first time at which a proposal may change by itself.
    pub lasts_until: u64,
}

/// A log whose lock is held. When it is dropped, those who wait for the log to grow are told its size.
pub struct LockedLog<'a, G: Game> {
    open_log: &'a OpenLog<G>,
    pub sequencer: MutexGuard<'a, Sequencer<G>>,
}

impl<G: Game> Drop for LockedLog<'_, G> {
    fn drop(&mut self) {
        self.open_log.footprint.store(self.sequencer.footprint(), Ordering::Relaxed);
        // What was known of a log still holds while it is unloaded.
        if !self.sequencer.is_loaded() {
            return;
        }
        let log = self.sequencer.log();
        self.open_log.deadline.store(log.deadline().unwrap_or(NEVER), Ordering::Relaxed);
        let pool_changes = self.sequencer.pool_changes();
        let has_pooled = self.open_log.pool_changes.swap(pool_changes, Ordering::Relaxed) != pool_changes;
        if self.open_log.announce(log.size()) || has_pooled {
            self.open_log.note_activity();
        }
    }
}

impl<G: Game> OpenLog<G> {
    pub fn new(sequencer: Sequencer<G>) -> Self {
        Self {
            announced_size: watch::Sender::new(sequencer.log().size()),
            footprint: AtomicUsize::new(sequencer.footprint()),
            sequencer: Mutex::new(sequencer),
            deadline: AtomicU64::new(NEVER),
            may_be_behind: AtomicBool::new(false),
            summarized_size: AtomicU64::new(0),
            waiting_commits: Group::default(),
            copy: Mutex::default(),
            activity: watch::Sender::new(0),
            pool_changes: AtomicU64::new(0),
            feeds: Mutex::default(),
            feed_bytes: AtomicUsize::new(0),
        }
    }

    pub fn lock(&self) -> LockedLog<'_, G> {
        LockedLog { open_log: self, sequencer: self.sequencer.lock() }
    }

    pub fn try_lock(&self) -> Option<LockedLog<'_, G>> {
        Some(LockedLog { open_log: self, sequencer: self.sequencer.try_lock()? })
    }

    pub fn try_lock_until(&self, deadline: Instant) -> Option<LockedLog<'_, G>> {
        Some(LockedLog { open_log: self, sequencer: self.sequencer.try_lock_until(deadline)? })
    }

    pub fn footprint(&self) -> usize {
        self.footprint.load(Ordering::Relaxed) + self.feed_bytes.load(Ordering::Relaxed)
    }

    /// Notes the memory that its `feeds` take.
    pub fn note_feeds(&self, feeds: &HashMap<String, Followed>) {
        self.feed_bytes.store(feeds.values().map(|followed| followed.feed.footprint()).sum(), Ordering::Relaxed);
    }

    /// Frees the memory of the log and of its feeds, unless they are being worked on.
    pub fn unload(&self) {
        if let Some(mut feeds) = self.feeds.try_lock() {
            feeds.clear();
            self.note_feeds(&feeds);
        }
        if let Some(mut locked) = self.try_lock() {
            locked.sequencer.unload();
        }
    }

    pub fn activity(&self) -> u64 {
        *self.activity.borrow()
    }

    pub fn note_activity(&self) {
        self.activity.send_modify(|activity| *activity += 1);
    }

    pub fn watch_activity(&self) -> watch::Receiver<u64> {
        self.activity.subscribe()
    }

    pub fn can_be_unloaded(&self) -> bool {
        self.sequencer.try_lock().is_some_and(|sequencer| sequencer.is_loaded())
    }

    /// Whether it has grown since its summary was last saved.
    pub fn lacks_summary(&self) -> bool {
        *self.announced_size.borrow() > self.summarized_size.load(Ordering::Relaxed)
    }

    /// Tells the waiters that the log has at least `size` entries, and says whether they did not know that.
    pub fn announce(&self, size: u64) -> bool {
        self.announced_size.send_if_modified(|announced| {
            let is_news = size > *announced;
            *announced = size.max(*announced);
            is_news
        })
    }

    /// Brings this log's `sequencer` up to date, and takes back any news of entries that the store does not have.
    ///
    /// News can be of an entry that was never durable and that a failover has lost. If it stood, waiters would be sent
    /// for that entry again and again.
    pub fn catch_up(&self, sequencer: &mut Sequencer<G>) -> Result<(), StoreError> {
        let announced = *self.announced_size.borrow();
        sequencer.catch_up()?;
        let actual = sequencer.log().size();
        if actual < announced {
            self.announced_size.send_replace(actual);
            // That may have undone true news which came a moment ago, so the sweep must look again.
            self.may_be_behind.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn watch(&self) -> watch::Receiver<u64> {
        self.announced_size.subscribe()
    }

    pub fn is_watched(&self) -> bool {
        self.announced_size.receiver_count() + self.activity.receiver_count() > 0
    }

    /// Has the next sweep read the log, if anyone waits on it. Other readers catch up for themselves.
    pub fn mark_for_sweep(&self) {
        if self.is_watched() {
            self.may_be_behind.store(true, Ordering::Relaxed);
        }
    }

    /// Whether the sweep should read the log at the time `now`. Asking clears the mark of [`Self::mark_for_sweep`].
    pub fn is_due(&self, now: u64) -> bool {
        self.may_be_behind.swap(false, Ordering::Relaxed) || self.deadline.load(Ordering::Relaxed) <= now
    }
}
