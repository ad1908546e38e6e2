//! The logs that are in memory. A log comes in when it is asked for, and leaves when it has been idle.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ledger::store::{News, StoreError};
use ledger::{Game, LogId, Sequencer};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;

/// A log that nobody has used for this long leaves memory.
const IDLE: Duration = Duration::from_secs(60);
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
}

/// A log whose lock is held. When it is dropped, those who wait for the log to grow are told its size.
pub struct LockedLog<'a, G: Game> {
    open_log: &'a OpenLog<G>,
    pub sequencer: MutexGuard<'a, Sequencer<G>>,
}

impl<G: Game> Drop for LockedLog<'_, G> {
    fn drop(&mut self) {
        let log = self.sequencer.log();
        self.open_log.deadline.store(log.deadline().unwrap_or(NEVER), Ordering::Relaxed);
        self.open_log.announce(log.size());
    }
}

impl<G: Game> OpenLog<G> {
    fn new(sequencer: Sequencer<G>) -> Self {
        Self {
            announced_size: watch::Sender::new(sequencer.log().size()),
            sequencer: Mutex::new(sequencer),
            deadline: AtomicU64::new(NEVER),
            may_be_behind: AtomicBool::new(false),
        }
    }

    pub fn lock(&self) -> LockedLog<'_, G> {
        LockedLog { open_log: self, sequencer: self.sequencer.lock() }
    }

    pub fn try_lock(&self) -> Option<LockedLog<'_, G>> {
        Some(LockedLog { open_log: self, sequencer: self.sequencer.try_lock()? })
    }

    /// Tells the waiters that the log has at least `size` entries, and says whether they did not know that.
    fn announce(&self, size: u64) -> bool {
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

    fn is_watched(&self) -> bool {
        self.announced_size.receiver_count() > 0
    }

    /// Has the next sweep read the log, if anyone waits on it. Other readers catch up for themselves.
    fn mark_for_sweep(&self) {
        if self.is_watched() {
            self.may_be_behind.store(true, Ordering::Relaxed);
        }
    }

    /// Whether the sweep should read the log at the time `now`. Asking clears the mark of [`Self::mark_for_sweep`].
    fn is_due(&self, now: u64) -> bool {
        self.may_be_behind.swap(false, Ordering::Relaxed) || self.deadline.load(Ordering::Relaxed) <= now
    }
}

struct Kept<G> {
    open_log: Arc<OpenLog<G>>,
    last_used: Instant,
}

pub struct OpenLogs<G> {
    logs: Mutex<HashMap<LogId, Kept<G>>>,
}

impl<G> Default for OpenLogs<G> {
    fn default() -> Self {
        Self { logs: Mutex::default() }
    }
}

impl<G: Game> OpenLogs<G> {
    pub fn len(&self) -> usize {
        self.logs.lock().len()
    }

    pub fn get(&self, log: &LogId) -> Option<Arc<OpenLog<G>>> {
        let mut logs = self.logs.lock();
        let kept = logs.get_mut(log)?;
        kept.last_used = Instant::now();
        Some(kept.open_log.clone())
    }

    /// Brings a log in. If another thread was quicker, that thread's copy is the one that is kept and returned.
    pub fn insert(&self, sequencer: Sequencer<G>) -> Arc<OpenLog<G>> {
        let id = sequencer.log().id();
        let new = Kept { open_log: Arc::new(OpenLog::new(sequencer)), last_used: Instant::now() };
        self.logs.lock().entry(id).or_insert(new).open_log.clone()
    }

    /// Wakes those who wait for a log that another process has appended to.
    pub fn hear(&self, news: News) {
        let logs = self.logs.lock();
        match news {
            News::Grown(log, size) => {
                if let Some(kept) = logs.get(&log)
                    && kept.open_log.announce(size)
                {
                    kept.open_log.mark_for_sweep();
                }
            }
            News::Missed => logs.values().for_each(|kept| kept.open_log.mark_for_sweep()),
        }
    }

    /// The logs whose time has run out, and the watched ones that may be behind the store.
    pub fn due(&self, now: u64) -> Vec<LogId> {
        self.logs.lock().iter().filter(|(_, kept)| kept.open_log.is_due(now)).map(|(id, _)| *id).collect()
    }

    /// Drops the idle logs. If more than `capacity` are neither in use nor watched, it drops the least recently used
    /// of those too.
    pub fn evict(&self, capacity: usize) {
        let mut logs = self.logs.lock();
        let is_unused = |kept: &Kept<G>| Arc::strong_count(&kept.open_log) == 1 && !kept.open_log.is_watched();
        let mut unused: Vec<(Instant, LogId)> =
            logs.iter().filter(|(_, kept)| is_unused(kept)).map(|(id, kept)| (kept.last_used, *id)).collect();
        let excess = unused.len().saturating_sub(capacity);
        if excess > 0 {
            unused.sort_unstable();
        }
        let now = Instant::now();
        let mut removed = Vec::new();
        for (rank, (last_used, id)) in unused.into_iter().enumerate() {
            if rank < excess || now - last_used > IDLE {
                removed.extend(logs.remove(&id));
            }
        }
        // Freeing the logs takes a while, so the lock is given up first.
        drop(logs);
        drop(removed);
    }
}
