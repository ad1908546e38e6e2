//! Submitting a commit, and asking what would become of one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use ledger::{Acknowledgement, Envelope, LogId, Notary};
use tokio::sync::oneshot;
use wire::{Acceptance, Preview, schema};

use crate::http::admission::{BatchOutcome, Queued};
use crate::http::{Answer, Caller, LogPath, Operation, Payload, Problem, json, json_with_status};
use crate::logs::{Received, Referee};
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let submitting = Operation::new("submitCommit", "Submit a signed commit")
        .takes::<schema::Envelope>()
        .answers::<Acceptance<P::Ruling>>(201, "Accepted")
        .answers::<Acceptance<P::Ruling>>(200, "Accepted before");
    let checking = Operation::new("checkCommit", "The verdict that a commit would get")
        .takes::<schema::Envelope>()
        .answers::<Preview<P::Ruling>>(200, "It would be accepted");
    GameRoutes::default().post("/v1/logs/{log}/commits", submit::<P>, submitting).post(
        "/v1/logs/{log}/check",
        check::<P>,
        checking,
    )
}

async fn check<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    Payload(body): Payload,
) -> Answer {
    let work = move || {
        let envelope = Envelope::parse(&body)?;
        let id = envelope.commit.id();
        json(&Preview::accepted(id, referee.check(log, envelope)?))
    };
    caller.work(work).await
}

async fn submit<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    Payload(body): Payload,
) -> Answer {
    // A suspect's commits go through the slow lane, so they are kept out of batches.
    let is_suspect = caller.is_suspect();
    let solo = if is_suspect { None } else { caller.client.commits.try_solo() };
    if is_suspect || solo.is_some() {
        return caller.work(move || accepted(referee.notary(), referee.submit(log, Envelope::parse(&body)?)?)).await;
    }
    submit_in_batch::<P>(referee, &caller, log, body).await
}

pub fn accepted(notary: &Notary, acknowledgement: Acknowledgement) -> Answer {
    let receipt = acknowledgement.receipt(notary).to_string();
    let Acknowledgement { id, index, ruling, fresh, .. } = acknowledgement;
    json_with_status(fresh, &Acceptance::new(id, index, receipt, ruling))
}

async fn submit_in_batch<P: Plug>(referee: Arc<Referee<P::Game>>, caller: &Caller, log: LogId, body: Bytes) -> Answer {
    let admitted = caller.admit()?;
    let (reply, outcome) = oneshot::channel();
    let needs_a_thread = caller.client.commits.push(Queued { log, body, admitted, reply });
    if needs_a_thread {
        let client = caller.client.clone();
        tokio::task::spawn_blocking(move || {
            while let Some(batch) = client.commits.take_batch() {
                // A panic in one batch must not leave the queue without its thread.
                let _ = catch_unwind(AssertUnwindSafe(|| judge_batch::<P>(&referee, batch)));
            }
        });
    }
    match outcome.await.map_err(|error| Problem::internal(&error))? {
        BatchOutcome::Answered(answer) => answer,
        BatchOutcome::Unfinished(finish, admitted) => caller.work_with(admitted, finish).await,
    }
}

/// Replies to every commit of `batch`. A reply that cannot be sent is for a client that has hung up.
fn judge_batch<P: Plug>(referee: &Arc<Referee<P::Game>>, batch: Vec<Queued>) {
    let mut commits: Vec<Received<P::Game>> = Vec::new();
    let mut senders = Vec::new();
    for Queued { log, body, admitted, reply } in batch {
        match Envelope::parse(&body) {
            Ok(envelope) => {
                commits.push(referee.receive(log, envelope));
                senders.push((body, admitted, reply));
            }
            Err(malformed) => {
                let _ = reply.send(BatchOutcome::Answered(Err(malformed.into())));
            }
        }
    }

    let acknowledgements = referee.accept_all(&commits);
    let mut replies = Vec::new();
    for ((acknowledgement, commit), (body, admitted, reply)) in acknowledgements.into_iter().zip(commits).zip(senders) {
        let outcome = match acknowledgement {
            Some(acknowledgement) => BatchOutcome::Answered(accepted(referee.notary(), acknowledgement)),
            None => {
                let referee = referee.clone();
                let finish = move || {
                    let _holds_room_for_the_commit = body;
                    accepted(referee.notary(), referee.finish(commit)?)
                };
                BatchOutcome::Unfinished(Box::new(finish), admitted)
            }
        };
        replies.push((reply, outcome));
    }
    // Signing the receipts takes a while. The replies go out together afterwards, and so wake the async thread once.
    for (reply, outcome) in replies {
        let _ = reply.send(outcome);
    }
}
