//! The limit on the work of one analysis.
//!
//! Work is counted in steps and not in seconds, so an answer is the same on every machine. Whatever takes memory is
//! charged when it is made, so the same count bounds memory.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How many full shares one analysis may use in all.
const SHARES: u64 = 10;
/// The steps that are charged for making, comparing or looking up one short text, such as a path.
const STEPS_PER_TEXT: usize = 8;

/// The question is still open, because the work ran out or the analysis was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the analysis reached its limit on work")]
pub struct Exhausted;

/// A way to end an analysis from another thread. Whatever is not answered by then is "not settled".
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Ends every analysis that was given a clone of this.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the end has been asked for.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The steps that one task may still take. Every task also draws on the total of its analysis.
///
/// A budget that has run out stays so. A half-built circuit can therefore never give an answer.
#[derive(Clone)]
pub struct Budget {
    left_for_task: Rc<Cell<u64>>,
    left_in_total: Rc<Cell<u64>>,
    share: u64,
    stop: Stop,
}

impl Budget {
    /// The budget of a new analysis, in which no task may take more than `share` steps.
    pub fn new(share: u64, stop: &Stop) -> Self {
        Self {
            left_for_task: Rc::new(Cell::new(share)),
            left_in_total: Rc::new(Cell::new(share.saturating_mul(SHARES))),
            share,
            stop: stop.clone(),
        }
    }

    /// The budget of another task in the same analysis. One hard task thus leaves work for the rest.
    pub fn next_task(&self) -> Self {
        Self { left_for_task: Rc::new(Cell::new(self.share)), ..self.clone() }
    }

    /// Takes `steps` from the budget, and fails if nothing is left.
    pub fn spend(&self, steps: usize) -> Result<(), Exhausted> {
        for left in [&self.left_for_task, &self.left_in_total] {
            left.set(left.get().saturating_sub(steps as u64));
        }
        if self.left_for_task.get() == 0 || self.is_all_spent() { Err(Exhausted) } else { Ok(()) }
    }

    /// Pays for handling `count` short texts.
    pub fn spend_on_texts(&self, count: usize) -> Result<(), Exhausted> {
        self.spend(count.saturating_mul(STEPS_PER_TEXT))
    }

    /// Pays for making and keeping `text`, which may be long.
    pub fn spend_on_copy(&self, text: &str) -> Result<(), Exhausted> {
        self.spend(3 * STEPS_PER_TEXT + text.len() / 4)
    }

    /// Whether no task of this analysis can do any more.
    pub fn is_all_spent(&self) -> bool {
        self.left_in_total.get() == 0 || self.stop.is_requested()
    }
}
