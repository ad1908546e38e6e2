//! Submitting a commit.
//!
//! A commit usually has a thread to itself, from parsing to receipt. When a client has more commits on their way than
//! there are cores, that only makes threads wake each other. So the rest queue, and the threads that are at work take
//! them in batches, with one sync for each. Whatever a batch does not accept goes on by itself.

use std::collections::VecDeque;
use std::sync::LazyLock;

use axum::body::Bytes;
use axum::response::Response;
use ledger::{Acknowledgement, Envelope, LogId, Rejection};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;

use super::caller::Admitted;
use super::request::{Payload, Target};
use super::routes::{created, with_ruling};
use super::{Caller, Problem};
use crate::Referee;
use crate::service::Received;

/// A batch ends with the commit that brings it to this size, which takes a few milliseconds to verify.
const BATCH_BYTES: usize = 32 * 1024;

/// A thread for each core, and one that is waiting for the disk.
static THREADS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from) + 1);

enum Progress {
    Answered(Result<Response, Problem>),
    Unfinished(Received, Admitted),
}

struct Waiting {
    log: LogId,
    body: Bytes,
    /// It keeps its place in the count even if its client hangs up.
    admitted: Admitted,
    reply: oneshot::Sender<Progress>,
}

/// One client's commits that wait for a batch.
#[derive(Default)]
pub struct Queue(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: VecDeque<Waiting>,
    /// The commits that have a thread to themselves, and the threads that take batches.
    alone: usize,
    takers: usize,
}

/// Counts a commit as having a thread to itself, for as long as it lasts.
struct Alone<'a>(&'a Queue);

impl Drop for Alone<'_> {
    fn drop(&mut self) {
        self.0.0.lock().alone -= 1;
    }
}

impl Queue {
    fn go_alone(&self) -> Option<Alone<'_>> {
        let mut state = self.0.lock();
        (state.takers == 0 && state.alone < *THREADS).then(|| {
            state.alone += 1;
            Alone(self)
        })
    }

    /// Says whether a new thread is to take batches.
    fn push(&self, waiting: Waiting) -> bool {
        let mut state = self.0.lock();
        state.waiting.push_back(waiting);
        let wanted = state.takers < *THREADS;
        state.takers += usize::from(wanted);
        wanted
    }

    /// The next batch, or `None` if the thread is to end.
    fn take(&self) -> Option<Vec<Waiting>> {
        let mut state = self.0.lock();
        let sizes =
            state.waiting.iter().scan(0, |sum, waiting| Some(std::mem::replace(sum, *sum + waiting.body.len())));
        let count = sizes.take_while(|before| *before < BATCH_BYTES).count();
        state.takers -= usize::from(count == 0);
        (count > 0).then(|| state.waiting.drain(..count).collect())
    }
}

fn answer(referee: &Referee, accepted: Acknowledgement) -> Response {
    let receipt = accepted.receipt(referee.notary()).to_string();
    let answer = json!({"id": accepted.id, "index": accepted.index, "receipt": receipt});
    created(accepted.fresh, &with_ruling(answer, accepted.ruling))
}

fn receive(referee: &Referee, log: LogId, body: &[u8]) -> Result<Received, Rejection> {
    Ok(referee.receive(log, Envelope::parse(body)?))
}

fn run(referee: &Referee, batch: Vec<Waiting>) {
    let (mut received, mut replies) = (Vec::new(), Vec::new());
    for Waiting { log, body, admitted, reply } in batch {
        match receive(referee, log, &body) {
            Ok(one) => {
                received.push(one);
                replies.push((admitted, reply));
            }
            Err(malformed) => drop(reply.send(Progress::Answered(Err(malformed.into())))),
        }
    }
    let accepted = referee.accept_all(&received).into_iter().zip(received).zip(replies);
    let progress: Vec<_> = accepted
        .map(|((accepted, received), (admitted, reply))| match accepted {
            Some(accepted) => (reply, Progress::Answered(Ok(answer(referee, accepted)))),
            None => (reply, Progress::Unfinished(received, admitted)),
        })
        .collect();
    // Sent together, they wake the async thread once.
    progress.into_iter().for_each(|(reply, progress)| drop(reply.send(progress)));
}

pub(super) async fn submit(
    app: Caller,
    Target { log, .. }: Target,
    Payload(body): Payload,
) -> Result<Response, Problem> {
    let alone = if app.is_suspect() { None } else { app.client.commits.go_alone() };
    if alone.is_some() || app.is_suspect() {
        return app.work(move |referee| Ok(answer(referee, referee.finish(receive(referee, log, &body)?)?))).await;
    }
    let (admitted, (reply, progress)) = (app.admit()?, oneshot::channel());
    if app.client.commits.push(Waiting { log, body, admitted, reply }) {
        let (referee, client) = (app.referee.clone(), app.client.clone());
        tokio::task::spawn_blocking(move || {
            while let Some(batch) = client.commits.take() {
                // A fault in one batch must not leave the queue without its thread.
                let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(&referee, batch)));
            }
        });
    }
    match progress.await.map_err(|error| Problem::internal(&error))? {
        Progress::Answered(answer) => answer,
        Progress::Unfinished(received, admitted) => {
            app.work_as(admitted, move |referee| Ok(answer(referee, referee.finish(received)?))).await
        }
    }
}
