//! One call, from its proposal until the agent has its answer.

use std::time::{Duration, Instant};

use ledger::CommitId;
use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, RequestId};
use tokio::sync::watch;

use crate::call::{Call, Fingerprint};
use crate::replica::Waiting;

/// Equal calls that come within this time of each other are taken to be meant as several. No client gives up so soon.
const BURST: Duration = Duration::from_secs(1);

/// What the agent is to be answered with. An error is the server's own.
pub type Answer = Result<CallToolResult, ErrorData>;

/// How far a call has come.
#[derive(Clone)]
pub enum Progress {
    Judging,
    Waiting(Waiting),
    Running,
    Ended {
        answer: Answer,
        /// Whether the gate's journal has the call as started, and so must be told when it is over.
        has_started: bool,
        at: Instant,
    },
}

pub struct Job {
    pub id: CommitId,
    pub fingerprint: Fingerprint,
    pub is_read_only: bool,
    /// Each request that waits for the call holds a receiver.
    pub progress: watch::Sender<Progress>,
    made: Instant,
    delivery: Mutex<Delivery>,
}

/// What the agent has been told of a call.
#[derive(Default)]
struct Delivery {
    knows_of_waiting: bool,
    /// The request that got its final answer, and when.
    answered: Option<(RequestId, Instant)>,
}

impl Job {
    pub fn new(id: CommitId, call: &Call) -> Self {
        Self {
            id,
            fingerprint: call.fingerprint().clone(),
            is_read_only: call.is_read_only(),
            progress: watch::Sender::new(Progress::Judging),
            made: Instant::now(),
            delivery: Mutex::default(),
        }
    }

    /// Whether `call` should be taken for this one, sent again by an agent that has not had its final answer.
    pub fn is_repeated_by(&self, call: &Call) -> bool {
        if self.fingerprint != *call.fingerprint() {
            return false;
        }
        let delivery = self.delivery.lock();
        // A fresh reading is better than an old one, unless somebody has had to sign for it.
        let is_worth_keeping = !self.is_read_only || delivery.knows_of_waiting;
        let is_in_same_burst = self.progress.receiver_count() > 0 && self.made.elapsed() < BURST;
        delivery.answered.is_none() && is_worth_keeping && (delivery.knows_of_waiting || !is_in_same_burst)
    }

    pub fn end(&self, answer: Answer, has_started: bool) {
        self.progress.send_replace(Progress::Ended { answer, has_started, at: Instant::now() });
    }

    /// When it ended, and whether it had started by then.
    pub fn ending(&self) -> Option<(Instant, bool)> {
        match *self.progress.borrow() {
            Progress::Ended { at, has_started, .. } => Some((at, has_started)),
            _ => None,
        }
    }

    pub fn note_told_of_waiting(&self) {
        self.delivery.lock().knows_of_waiting = true;
    }

    pub fn note_answered(&self, request: &RequestId) {
        self.delivery.lock().answered = Some((request.clone(), Instant::now()));
    }

    /// A client may have given up on `request` while the answer was on its way, and will then send the call again.
    pub fn note_cancelled(&self, request: &RequestId) {
        self.delivery.lock().answered.take_if(|(answered, _)| answered == request);
    }

    /// How long ago its final answer was given.
    pub fn since_answered(&self) -> Option<Duration> {
        self.delivery.lock().answered.as_ref().map(|(_, at)| at.elapsed())
    }
}
