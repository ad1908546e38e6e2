//! The logs that are in memory. A log comes in when it is asked for, and leaves when it has been idle.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ledger::store::{News, StoreError};
use ledger::{LogId, Sequencer};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;

use crate::chess::Game;

const IDLE: Duration = Duration::from_secs(60);

/// One log in memory. Its lock orders its commits; logs share none.
pub struct Slot {
    sequencer: Mutex<Sequencer<Game>>,
    /// The size that waiters are told, which runs ahead of the sequencer on news of another process's entries.
    size: watch::Sender<u64>,
    /// When a forfeit falls due; `u64::MAX` for never.
    deadline: AtomicU64,
    /// Whether another process may have appended since the sweep last looked.
    behind: AtomicBool,
}

/// The sole use of a log. Its end tells those who wait for the log to grow.
pub struct Turn<'a> {
    slot: &'a Slot,
    pub sequencer: MutexGuard<'a, Sequencer<Game>>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let log = self.sequencer.log();
        self.slot.deadline.store(log.deadline().unwrap_or(u64::MAX), Ordering::Relaxed);
        self.slot.announce(log.size());
    }
}

impl Slot {
    pub fn lock(&self) -> Turn<'_> {
        Turn { slot: self, sequencer: self.sequencer.lock() }
    }

    pub fn try_lock(&self) -> Option<Turn<'_>> {
        Some(Turn { slot: self, sequencer: self.sequencer.try_lock()? })
    }

    /// Says whether it was news.
    fn announce(&self, at_least: u64) -> bool {
        self.size.send_if_modified(|size| std::mem::replace(size, at_least.max(*size)) < at_least)
    }

    /// Brings this slot's `sequencer` up to date, and takes back any news of entries that the store does not have.
    ///
    /// News can be of an entry that was never durable and that a failover has lost. If it stood, waiters would be sent
    /// for that entry again and again.
    pub fn catch_up(&self, sequencer: &mut Sequencer<Game>) -> Result<(), StoreError> {
        let announced = *self.size.borrow();
        sequencer.catch_up()?;
        let actual = sequencer.log().size();
        if actual < announced {
            self.size.send_replace(actual);
            // That may have undone true news which came a moment ago, so the sweep must look again.
            self.behind.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn watch(&self) -> watch::Receiver<u64> {
        self.size.subscribe()
    }
}

#[derive(Default)]
pub struct OpenLogs {
    slots: Mutex<HashMap<LogId, (Arc<Slot>, Instant)>>,
}

impl OpenLogs {
    pub fn len(&self) -> usize {
        self.slots.lock().len()
    }

    pub fn get(&self, log: &LogId) -> Option<Arc<Slot>> {
        let mut slots = self.slots.lock();
        let (slot, used) = slots.get_mut(log)?;
        *used = Instant::now();
        Some(slot.clone())
    }

    /// Brings a log in, unless another thread was quicker.
    pub fn insert(&self, sequencer: Sequencer<Game>) -> Arc<Slot> {
        let (id, size) = (sequencer.log().id(), watch::Sender::new(sequencer.log().size()));
        let fresh = Slot { sequencer: Mutex::new(sequencer), size, deadline: u64::MAX.into(), behind: false.into() };
        self.slots.lock().entry(id).or_insert_with(|| (Arc::new(fresh), Instant::now())).0.clone()
    }

    /// Wakes those who wait for a log that another process has appended to.
    pub fn hear(&self, news: News) {
        let slots = self.slots.lock();
        let mark = |slot: &Slot| {
            if slot.size.receiver_count() > 0 {
                slot.behind.store(true, Ordering::Relaxed);
            }
        };
        match news {
            News::Grown(log, size) => {
                slots.get(&log).filter(|(slot, _)| slot.announce(size)).into_iter().for_each(|(slot, _)| mark(slot))
            }
            News::Missed => slots.values().for_each(|(slot, _)| mark(slot)),
        }
    }

    /// The logs whose time has run out, and the watched ones that may be behind the store, and so have a new deadline.
    pub fn due(&self, now: u64) -> Vec<LogId> {
        let due =
            |slot: &Slot| slot.behind.swap(false, Ordering::Relaxed) || slot.deadline.load(Ordering::Relaxed) <= now;
        self.slots.lock().iter().filter(|(_, (slot, _))| due(slot)).map(|(id, _)| *id).collect()
    }

    /// Drops the idle logs, and the least recently used if more than `capacity` are neither in use nor watched.
    pub fn evict(&self, capacity: usize) {
        let mut slots = self.slots.lock();
        let unused =
            slots.iter().filter(|(_, (slot, _))| Arc::strong_count(slot) == 1 && slot.size.receiver_count() == 0);
        let mut unused: Vec<_> = unused.map(|(id, (_, used))| (*used, *id)).collect();
        let (excess, now) = (unused.len().saturating_sub(capacity), Instant::now());
        if excess > 0 {
            unused.sort_unstable();
        }
        let leaving = unused.into_iter().enumerate().filter(|(rank, (used, _))| *rank < excess || now - *used > IDLE);
        let left: Vec<_> = leaving.filter_map(|(_, (_, id))| slots.remove(&id)).collect();
        // Freeing them takes a while, and nobody needs to wait for that.
        drop(slots);
        drop(left);
    }
}
