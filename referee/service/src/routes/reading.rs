//! Where a log and its contracts stand.

use std::sync::Arc;

use axum::extract::State;
use ledger::Log;
use wire::{Contract, Status};

use crate::http::{Answer, Caller, LogPath, Operation, Query, json};
use crate::logs::{Error, Referee};
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let of_log = Operation::new("getStatus", "Where a log stands")
        .query("wait", 0, "Hold until the log has more entries than this, or for 25 s")
        .answers::<Status<P::Status>>(200, "Its status");
    let of_contract = Operation::new("getContract", "A contract's state, rules and proposals")
        .path_parameter("name", "The contract")
        .answers::<Contract>(200, "The contract");
    GameRoutes::default().get("/v1/logs/{log}", status::<P>, of_log).get(
        "/v1/logs/{log}/contracts/{name}",
        contract::<P>,
        of_contract,
    )
}

fn status_of<P: Plug>(log: &Log<P::Game>) -> Status<P::Status> {
    Status::of(log, |game| P::status(game, log))
}

async fn status<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    query: Query,
) -> Answer {
    let answer = {
        let referee = referee.clone();
        move || json(&referee.read(log, |open| status_of::<P>(open.log()))?)
    };
    let Some(seen) = query.integer("wait")? else { return caller.work(answer).await };
    let mut size = caller.work(move || Ok(referee.watch(log)?)).await?;
    tokio::select! {
        _ = size.wait_for(|size| *size > seen) => {}
        () = tokio::time::sleep(caller.limits().long_poll) => {}
        () = caller.stopped() => {}
    }
    caller.resume(answer).await
}

async fn contract<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, rest: name }: LogPath,
) -> Answer {
    caller.work(move || json(&referee.read(log, |open| Contract::of::<_, Error>(open, &name))??)).await
}
