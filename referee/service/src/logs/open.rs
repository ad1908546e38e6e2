//! The logs that are in memory. A log comes in when it is asked for, and leaves when it has been idle or its room is
//! needed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ledger::store::News;
use ledger::{Game, LogId, Sequencer};
use parking_lot::Mutex;

use super::open_log::OpenLog;

/// A log that nobody has used for this long leaves memory.
const IDLE: Duration = Duration::from_secs(60);

/// How much may stay in memory.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// Logs that nobody uses or watches.
    pub idle_logs: usize,
    /// The bytes of all logs together.
    pub bytes: usize,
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
                let Some(Kept { open_log, .. }) = logs.get(&log) else { return };
                let has_grown = open_log.announce(size);
                if has_grown {
                    open_log.mark_for_sweep();
                }
                if has_grown || size == 0 {
                    open_log.note_activity();
                }
            }
            News::Missed => {
                for Kept { open_log, .. } in logs.values() {
                    open_log.mark_for_sweep();
                    open_log.note_activity();
                }
            }
        }
    }

    /// The logs whose time has run out, and the watched ones that may be behind the store.
    pub fn due(&self, now: u64) -> Vec<LogId> {
        self.logs.lock().iter().filter(|(_, kept)| kept.open_log.is_due(now)).map(|(id, _)| *id).collect()
    }

    /// About how many bytes they take.
    pub fn footprint(&self) -> usize {
        self.logs.lock().values().map(|kept| kept.open_log.footprint()).sum()
    }

    /// Those of them that are `wanted`.
    pub fn select(&self, wanted: impl Fn(&OpenLog<G>) -> bool) -> Vec<Arc<OpenLog<G>>> {
        self.logs.lock().values().filter(|kept| wanted(&kept.open_log)).map(|kept| kept.open_log.clone()).collect()
    }

    /// Takes out the idle logs, and as many of the least recently used as it takes to keep within `capacity`. Freeing
    /// them takes a while, and is left to the caller.
    ///
    /// A log that someone watches has to stay. It is unloaded instead, unless it is being worked on.
    pub fn evict(&self, capacity: Capacity) -> Vec<Arc<OpenLog<G>>> {
        let mut excess_bytes = self.footprint().saturating_sub(capacity.bytes);
        let mut logs = self.logs.lock();
        let is_unused = |kept: &Kept<G>| Arc::strong_count(&kept.open_log) == 1 && !kept.open_log.is_watched();
        let mut excess_logs = logs.values().filter(|kept| is_unused(kept)).count().saturating_sub(capacity.idle_logs);
        let is_crowded = excess_bytes > 0 || excess_logs > 0;
        let now = Instant::now();
        let mut candidates: Vec<(Instant, LogId)> = logs
            .iter()
            .filter(|(_, kept)| is_crowded || now - kept.last_used > IDLE)
            .map(|(id, kept)| (kept.last_used, *id))
            .collect();
        candidates.sort_unstable();

        let mut removed = Vec::new();
        let mut to_unload = Vec::new();
        let last_used_of_all = candidates.last().map(|(_, id)| *id);
        for (last_used, id) in candidates {
            let Some(kept) = logs.get(&id) else { continue };
            let footprint = kept.open_log.footprint();
            // One log stays however large it is, or it would be loaded again for every request.
            let is_room_needed = excess_bytes > 0 && Some(id) != last_used_of_all;
            if is_unused(kept) && (is_room_needed || excess_logs > 0 || now - last_used > IDLE) {
                excess_logs = excess_logs.saturating_sub(1);
                removed.extend(logs.remove(&id).map(|kept| kept.open_log));
            } else if is_room_needed && kept.open_log.can_be_unloaded() {
                to_unload.push(kept.open_log.clone());
            } else {
                continue;
            }
            excess_bytes = excess_bytes.saturating_sub(footprint);
        }
        drop(logs);
        to_unload.iter().for_each(|open_log| open_log.unload());
        removed
    }
}
