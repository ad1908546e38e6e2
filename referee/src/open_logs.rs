//! The logs that are in memory. A log comes in when it is asked for, and leaves when it has been idle.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ledger::{LogId, Sequencer};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::chess::Game;

const IDLE: Duration = Duration::from_secs(60);
/// A log with open proposals stays longer, since they go with it.
const IDLE_WITH_PROPOSALS: Duration = Duration::from_secs(24 * 3600);

/// One log in memory. Its lock orders its commits; logs share none.
pub struct Slot {
    sequencer: Mutex<Sequencer<Game>>,
    size: watch::Sender<u64>,
    /// When a forfeit falls due; `u64::MAX` for never.
    deadline: AtomicU64,
}

impl Slot {
    /// Runs `work` alone on the log, then tells those who wait for it to grow.
    pub fn with<T>(&self, work: impl FnOnce(&mut Sequencer<Game>) -> T) -> T {
        let mut sequencer = self.sequencer.lock();
        let result = work(&mut sequencer);
        let log = sequencer.log();
        self.deadline.store(log.deadline().unwrap_or(u64::MAX), Ordering::Relaxed);
        self.size.send_if_modified(|size| std::mem::replace(size, log.size()) != log.size());
        result
    }

    pub fn watch(&self) -> watch::Receiver<u64> {
        self.size.subscribe()
    }
}

pub struct OpenLogs {
    slots: Mutex<HashMap<LogId, (Arc<Slot>, Instant)>>,
    /// How many may stay in memory while nobody uses or watches them.
    pub capacity: usize,
}

impl OpenLogs {
    pub fn new(capacity: usize) -> Self {
        Self { slots: Mutex::default(), capacity }
    }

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
        let fresh = Slot { sequencer: Mutex::new(sequencer), size, deadline: AtomicU64::new(u64::MAX) };
        self.slots.lock().entry(id).or_insert_with(|| (Arc::new(fresh), Instant::now())).0.clone()
    }

    /// The logs whose time has run out.
    pub fn overdue(&self, now: u64) -> Vec<LogId> {
        let slots = self.slots.lock();
        slots.iter().filter(|(_, (slot, _))| slot.deadline.load(Ordering::Relaxed) <= now).map(|(id, _)| *id).collect()
    }

    /// Drops the idle logs, and past the capacity the least recently used, sparing those with proposals to the last.
    pub fn evict(&self) {
        let mut slots = self.slots.lock();
        let unused =
            slots.iter().filter(|(_, (slot, _))| Arc::strong_count(slot) == 1 && slot.size.receiver_count() == 0);
        let mut unused: Vec<_> =
            unused.map(|(id, (slot, used))| (slot.sequencer.lock().has_proposals(), *used, *id)).collect();
        let excess = unused.len().saturating_sub(self.capacity);
        if excess > 0 {
            unused.sort_unstable();
        }
        let leaving = unused.into_iter().enumerate().filter(|(rank, (proposals, used, _))| {
            *rank < excess || used.elapsed() > if *proposals { IDLE_WITH_PROPOSALS } else { IDLE }
        });
        let left: Vec<_> = leaving.filter_map(|(_, (.., id))| slots.remove(&id)).collect();
        // Freeing them takes a while, and nobody needs to wait for that.
        drop(slots);
        drop(left);
    }
}
