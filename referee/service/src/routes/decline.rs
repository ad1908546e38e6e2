//! Declining a commit, which also takes back a signature on it.

use std::sync::Arc;

use axum::extract::State;
use ledger::Envelope;
use wire::{DeclineReceipt, schema};

use crate::http::{Answer, Caller, LogPath, Operation, Payload, json_with_status};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let declining = Operation::new("declineCommit", "Decline a commit, or take a signature back")
        .takes::<schema::Decline>()
        .answers::<DeclineReceipt>(201, "Logged")
        .answers::<DeclineReceipt>(200, "Logged before");
    GameRoutes::default().post("/v1/logs/{log}/declines", decline::<P>, declining)
}

async fn decline<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    Payload(body): Payload,
) -> Answer {
    let work = move || {
        let logged = referee.decline(log, Envelope::parse(&body)?)?;
        let receipt = logged.receipt(referee.notary()).to_string();
        json_with_status(logged.fresh, &DeclineReceipt::new(logged.id, logged.index, receipt))
    };
    caller.work(work).await
}
