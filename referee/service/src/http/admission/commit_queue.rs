//! One client's commits that wait to be judged in a batch.
//!
//! A commit usually has a thread to itself, from parsing to receipt. When a client has more commits on their way than
//! there are cores, that only makes threads wake each other. So the rest queue here, and a few threads take them in
//! batches, with one sync for each batch.

use std::collections::VecDeque;
use std::sync::LazyLock;

use axum::body::Bytes;
use axum::response::Response;
use ledger::LogId;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::http::problem::Problem;

/// A batch ends with the commit that brings it to this size, which takes a few milliseconds to verify.
const BATCH_BYTES: usize = 32 * 1024;

/// There is a thread for each core, and one more that can be waiting for the disk.
static MOST_THREADS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from) + 1);

/// A request's place among those at work or queued. It is one permit of its client's, and one of the server's.
pub type Admitted = [OwnedSemaphorePermit; 2];

/// What a batch has made of one commit.
pub enum BatchOutcome {
    Answered(Result<Response, Problem>),
    /// The batch did not accept it. The function finishes it on its own.
    Unfinished(Box<dyn FnOnce() -> Result<Response, Problem> + Send>, Admitted),
}

/// A commit in the queue.
pub struct Queued {
    pub log: LogId,
    pub body: Bytes,
    /// The commit keeps its place in the count even if its client hangs up.
    pub admitted: Admitted,
    pub reply: oneshot::Sender<BatchOutcome>,
}

#[derive(Default)]
pub struct CommitQueue {
    state: Mutex<QueueState>,
}

#[derive(Default)]
struct QueueState {
    waiting: VecDeque<Queued>,
    /// The commits that have a thread to themselves.
    solo_commits: usize,
    /// The threads that take batches.
    batch_threads: usize,
}

/// Counts a commit as having a thread to itself, until it is dropped.
pub struct Solo<'a> {
    queue: &'a CommitQueue,
}

impl Drop for Solo<'_> {
    fn drop(&mut self) {
        self.queue.state.lock().solo_commits -= 1;
    }
}

impl CommitQueue {
    /// Lets a commit have a thread to itself, unless the client is busy enough for batches.
    pub fn try_solo(&self) -> Option<Solo<'_>> {
        let mut state = self.state.lock();
        if state.batch_threads > 0 || state.solo_commits >= *MOST_THREADS {
            return None;
        }
        state.solo_commits += 1;
        Some(Solo { queue: self })
    }

    /// Queues a commit. If this returns true, the caller must start another thread that takes batches.
    pub fn push(&self, commit: Queued) -> bool {
        let mut state = self.state.lock();
        state.waiting.push_back(commit);
        let needs_a_thread = state.batch_threads < *MOST_THREADS;
        if needs_a_thread {
            state.batch_threads += 1;
        }
        needs_a_thread
    }

    /// The next batch. If this returns `None`, the calling thread is no longer counted, and must end.
    pub fn take_batch(&self) -> Option<Vec<Queued>> {
        let mut state = self.state.lock();
        let mut batch = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(commit) = state.waiting.pop_front()
        {
            bytes += commit.body.len();
            batch.push(commit);
        }
        if batch.is_empty() {
            state.batch_threads -= 1;
            return None;
        }
        Some(batch)
    }
}
