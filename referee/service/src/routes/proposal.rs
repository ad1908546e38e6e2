//! One proposal: looking at it, and signing it by its id.

use std::sync::Arc;

use axum::extract::State;
use ledger::{Commit, Envelope, Game, LogId};
use wire::{Acceptance, Cosignatures, ProposalView, schema};

use super::submit::accepted;
use crate::http::{Answer, Caller, LogPath, Operation, Payload, Problem, json};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let reading = Operation::new("getProposal", "A proposal that is open or has been accepted")
        .path_parameter("id", "The commit's id")
        .answers::<ProposalView>(200, "The proposal");
    let signing = Operation::new("signProposal", "Submit signatures for a proposal, without its commit")
        .path_parameter("id", "The commit's id")
        .takes::<Cosignatures>()
        .answers::<Acceptance<P::Ruling>>(201, "Accepted")
        .answers::<Acceptance<P::Ruling>>(200, "Accepted before");
    let previewing = Operation::new("previewCommit", "What a signer should know of a draft")
        .takes::<schema::Draft>()
        .answers::<ProposalView>(200, "The draft, with any signatures that are pooled for it");
    GameRoutes::default()
        .get("/v1/logs/{log}/proposals/{id}", read::<P>, reading)
        .post("/v1/logs/{log}/proposals/{id}/signatures", sign::<P>, signing)
        .post("/v1/logs/{log}/preview", preview::<P>, previewing)
}

fn commit<G: Game>(referee: &Referee<G>, log: LogId, id: &str) -> Result<Commit, Problem> {
    let id = id.parse().map_err(Problem::not_found)?;
    referee.commit(log, id)?.ok_or_else(|| {
        Problem::not_found(format!("no proposal {id} is open; it may have expired or be void, or need sending in full"))
    })
}

async fn read<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, rest: id }: LogPath,
) -> Answer {
    caller.work(move || json(&referee.preview(log, commit(&referee, log, &id)?.signed_by([]))?)).await
}

async fn sign<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, rest: id }: LogPath,
    body: Payload,
) -> Answer {
    let work = move || {
        let Cosignatures { signatures, .. } = body.parse()?;
        let envelope = Envelope { commit: commit(&referee, log, &id)?, signatures };
        accepted(referee.notary(), referee.submit(log, envelope)?)
    };
    caller.work(work).await
}

async fn preview<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    Payload(body): Payload,
) -> Answer {
    caller.work(move || json(&referee.preview(log, Envelope::from_json(ledger::json::parse_body(&body)?)?)?)).await
}
