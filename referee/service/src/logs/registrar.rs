//! What a process has yet to put in the register.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ledger::LogId;
use ledger::store::News;
use ledger::tree::Frontier;
use parking_lot::Mutex;

use super::register::Register;

/// The register, and the logs that may be ahead of it.
#[derive(Default)]
pub struct Registrar {
    /// This is `None` until the register is first needed. No commit takes this lock.
    pub register: Mutex<Option<Register>>,
    /// The tree of each log that this process has grown since the last turn.
    grown: Mutex<HashMap<LogId, Frontier>>,
    heard: Mutex<Heard>,
    /// When every log is next compared with the register. With `None`, that is now.
    next_review: Mutex<Option<Instant>>,
}

/// The logs that any process on the store has grown. That process registers them, unless it dies first.
#[derive(Default)]
struct Heard {
    in_this_turn: HashMap<LogId, u64>,
    in_the_last_turn: HashMap<LogId, u64>,
}

impl Registrar {
    pub fn note_growth(&self, log: LogId, tree: &Frontier) {
        self.grown.lock().insert(log, tree.clone());
    }

    pub fn take_grown(&self) -> HashMap<LogId, Frontier> {
        std::mem::take(&mut self.grown.lock())
    }

    /// Takes back trees that could not be registered. A log that has grown since keeps its later tree.
    pub fn put_back(&self, trees: HashMap<LogId, Frontier>) {
        let mut grown = self.grown.lock();
        for (log, tree) in trees {
            grown.entry(log).or_insert(tree);
        }
    }

    pub fn hear(&self, news: News) {
        match news {
            News::Grown(log, size) if log != LogId::REGISTER && size > 0 => {
                self.heard.lock().in_this_turn.insert(log, size);
            }
            News::Grown(..) => {}
            News::Missed => *self.next_review.lock() = None,
        }
    }

    /// The sizes that were heard of over a turn ago, and so should have been registered by now.
    pub fn take_overdue(&self) -> HashMap<LogId, u64> {
        let mut heard = self.heard.lock();
        let latest = std::mem::take(&mut heard.in_this_turn);
        std::mem::replace(&mut heard.in_the_last_turn, latest)
    }

    /// Whether a review is due. If so, the next is put off by `pause`.
    pub fn begin_review(&self, pause: Duration) -> bool {
        let mut next_review = self.next_review.lock();
        let is_due = next_review.is_none_or(|when| when <= Instant::now());
        if is_due {
            *next_review = Some(Instant::now() + pause);
        }
        is_due
    }

    /// Has the next review come within `pause`.
    pub fn hasten_review(&self, pause: Duration) {
        let mut next_review = self.next_review.lock();
        *next_review = next_review.map(|when| when.min(Instant::now() + pause));
    }
}
